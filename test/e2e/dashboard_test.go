package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/testkit"
)

// markup is what testdata/showcase.js prints and answers. It sets window.ran if it is ever more than text.
const markup = `<img src=x onerror="window.ran=1"><script>window.ran=1</script>`

func (p *platform) dashboardLink() string {
	p.t.Helper()
	link, err := p.Command("dashboard", "--print").Output()
	testkit.Must(p.t, err)
	return strings.TrimSpace(string(link))
}

func (p *platform) deployShowcase(name string, flags ...string) string {
	p.t.Helper()
	p.fission(append([]string{"fn", "create", "--name", name, "--env", "node", "--code", "testdata/showcase.js",
		"--url", "/" + name, "--method", "GET,POST"}, flags...)...)
	return p.Router + "/" + name + "?"
}

// functionTab signs in, and goes to the page of a function in the default namespace.
func (p *platform) functionTab(t *testing.T, browser chromium, name string) *tab {
	t.Helper()
	b := browser.openTab(t, p.dashboardLink())
	b.sees("h1", "Overview")
	b.eval(fmt.Sprintf("location.hash = '#/functions/default/%s'", name))
	b.sees("h1", name)
	return b
}

// filter goes to the page's filter by its shortcut, and replaces the text.
func (b *tab) filter(text string) {
	b.t.Helper()
	b.press("/")
	b.eval("document.activeElement.select()")
	b.press(text)
}

func (b *tab) wantNoMarkup() {
	b.t.Helper()
	testkit.Same(b.t, "what ran, elements made of text, and cookies",
		b.eval("[window.ran, document.querySelectorAll('main img, main script').length, document.cookie]"), ",0,")
}

// TestDashboard has one browser and one platform, since both are slow to start. The first part needs that empty.
func TestDashboard(t *testing.T) {
	t.Parallel()
	browser, shared := startBrowser(t), start(t)
	for _, part := range []struct {
		name string
		test func(*testing.T, chromium, *platform)
	}{
		{"signing in", testSigningIn},
		{"overview", testOverview},
		{"function", testFunctionPage},
		{"versions", testVersionsShown},
		{"live logs", testLiveLogs},
		{"builds", testBuildLog},
		{"other origins", testOtherOrigins},
		{"replicas", testReplicas},
		{"prefixes", testPrefixes},
		{"roles away", testRolesAway},
	} {
		t.Run(part.name, func(t *testing.T) {
			part.test(t, browser, &platform{Bundle: shared.Bundle, t: t, dataDir: shared.dataDir})
		})
	}
}

func testSigningIn(t *testing.T, browser chromium, p *platform) {
	link := p.dashboardLink()
	b := browser.openTab(t, link)
	b.sees("#functions", "no functions yet", "fission fn create")
	b.sees("#health", "Platform healthy")
	testkit.Same(t, "address", b.eval("location.href"), p.APIServer+"/dashboard/#/")
	testkit.Same(t, "what outlasts the tab", b.eval("document.cookie + localStorage.length"), "0")
	if strings.Contains(link+b.eval("JSON.stringify(sessionStorage)"), p.Token) {
		t.Error("the browser has the token")
	}
	b.do(chromedp.Reload())
	b.sees("#functions", "no functions yet")

	second := browser.openTab(t, p.APIServer+"/dashboard/")
	second.sees("h1", "Overview")

	b.excuse("TrustedHTML")
	b.await("(() => { try { document.body.innerHTML = '<i>'; } catch (error) { return error; } })()", "TrustedHTML")
	second.tabTo("#sign-out")
	second.press(kb.Enter)
	for _, each := range []*tab{second, b} {
		each.sees("main", "Sign in", "fission dashboard")
		testkit.Same(t, "what is kept", each.eval("sessionStorage.length"), "0")
	}
	testkit.Must(t, chromedp.Cancel(second.ctx))

	b.excuse("status of 401")
	b.eval(fmt.Sprintf("location.href = %q", link))
	b.sees("main", "The link has been used")
	b.eval(fmt.Sprintf("location.href = %q", p.dashboardLink()))
	b.sees("h1", "Overview")
	b.eval("sessionStorage.setItem('fission-session /', 'session1.1.expired')")
	b.sees("main", "Your session has ended")
}

func testOverview(t *testing.T, browser chromium, p *platform) {
	busy := p.deployShowcase("busy")
	resources, err := client.New(client.Config{URL: p.APIServer, Token: p.Token})
	testkit.Must(t, err)
	fn, err := resources.Functions("default").Get(t.Context(), "busy")
	testkit.Must(t, err)
	for i := range 60 { // Their namespace has no environment.
		fn.Name, fn.Namespace, fn.ResourceVersion, fn.UID = fmt.Sprintf("stray-%02d", i), "other", "", ""
		fn.Spec.Environment.Namespace, fn.Spec.Package.PackageRef.Namespace = "", ""
		_, err := resources.Functions("other").Create(t.Context(), fn)
		testkit.Must(t, err)
	}
	for _, query := range []string{"", "", "", "act=fail"} {
		testkit.Must(t, get(busy+query).err)
	}

	b := browser.openTab(t, p.dashboardLink())
	b.sees(".subtitle", "61 functions", "60 failing")
	b.sees("#rate", "4 calls")
	b.sees("#errors", "25%", "1 error")
	b.sees("#latency", "p95", "p99")
	b.sees(`tr[data-key="default/busy"]`, "ready", "node", "25%")
	b.sees(".pager", "1–50 of 61")

	b.tabTo("#rate .plot")
	b.await("document.activeElement.ariaLabel", "Call rate, last 5 min", "4 calls")
	b.press(kb.End + kb.ArrowLeft)
	b.sees("#latency .when", "at ")

	b.tabTo(`.pager [data-key="Next"]`)
	b.press(kb.Enter)
	b.sees(".pager", "51–61 of 61")
	b.filter("failing 59")
	b.lists("tbody a", "stray-59")
	b.filter("bus")
	b.lists("tbody a", "busy")

	// The focus stays on a row while another comes before it.
	b.tabTo("tbody a")
	p.deployShowcase("a-bus")
	b.lists("tbody a", "a-bus", "busy")
	testkit.Same(t, "focus", b.eval("document.activeElement.textContent"), "busy")
	b.tabTo(`th [data-key="calls"]`)
	b.press(kb.Enter)
	b.lists("tbody a", "busy", "a-bus")
	b.tabTo("tbody a")
	b.press(kb.Enter)
	b.sees("h1", "busy")
	b.eval("history.back()")
	b.lists("tbody a", "busy", "a-bus")

	b.tabTo("input[name=window]")
	b.press(kb.ArrowRight)
	b.sees("#rate", "last 15 min")
	b.tabTo("select")
	b.press(kb.End)
	b.sees(".subtitle", "60 functions")
	b.sees("#rate", "0 calls")
	b.sees("#functions", "No function matches")
}

func testFunctionPage(t *testing.T, browser chromium, p *platform) {
	address := p.deployShowcase("shown", "--async-retry-max-attempts", "1")
	p.fission("timetrigger", "create", "--name", "yearly", "--function", "shown", "--cron", "0 3 29 2 *")
	b := p.functionTab(t, browser, "shown")
	b.sees("#state", "ready")
	b.sees("#triggers", "GET,POST /shown", "yearly", "0 3 29 2 *")
	b.sees("#instances", "None is running")
	b.sees("#logs", "printed nothing yet")
	b.sees("#letters", "No queued call")
	b.sees("#build", "no build")

	b.tabTo("[name=method]")
	b.press("PUT\t/?act=markup\tno colon\t\t" + kb.Enter)
	b.sees("#call", "“no colon” is not a header")
	b.eval("document.querySelector('[name=headers]').value = 'X-Word: tea'")
	b.press(kb.Enter)
	b.sees("#call", "200 OK", markup+" PUT word=tea authorization=undefined")
	b.tabTo("#reply summary")
	b.press(kb.Enter)
	b.sees("#reply", "X-Markup: "+markup)
	b.sees("#instances", "ready", fmt.Sprint(p.instances("shown")[0].PID))
	b.sees("#rate", "1 call")

	testkit.Must(t, get(address+"lines=1").err)
	b.lists(".lines span", markup, "line 1")
	b.tabTo("#reply button")
	b.press(kb.Enter)
	b.lists(".lines span", markup)
	b.press(kb.Enter)
	b.lists(".lines span", markup, "line 1")
	testkit.Must(t, get(address+"act=controls").err)
	b.lists(".lines span", markup, "line 1", `red ␇ \u202edeined`)

	p.fission("fn", "test", "--name", "shown", "--async", "--query", "act=fail", "--method", "POST", "--body", "sent "+markup)
	b.tabTo(".letter summary")
	b.press(kb.Enter)
	b.sees("#letters", "attempts_exhausted", "sent "+markup, "Last reply: 500", markup+" POST", "fission fn dlq redrive --id")
	b.wantNoMarkup()
	b.lists("main :is(input, select, textarea):not([aria-label], label *)")

	b.do(chromedp.EmulateViewport(360, 740))
	testkit.Same(t, "overflow on a narrow screen", b.eval("document.documentElement.scrollWidth > innerWidth"), "false")

	b.excuse("status of 404")
	p.fission("fn", "delete", "--name", "shown")
	b.sees("#state", "not found")
}

func numbered(from, to int) (lines []string) {
	for i := from; i <= to; i++ {
		lines = append(lines, fmt.Sprint("line ", i))
	}
	return lines
}

// relayTo serves each request from the apiserver that pick names, or hangs up if it names none.
func relayTo(pick func(*http.Request) string) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			target, _ := url.Parse(pick(r.In))
			r.SetURL(target)
		},
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) },
	}
}

func proxyTo(t *testing.T, pick func(*http.Request) string) string {
	proxy := httptest.NewServer(relayTo(pick))
	t.Cleanup(proxy.Close)
	return proxy.URL
}

func testLiveLogs(t *testing.T, browser chromium, p *platform) {
	address := p.deployShowcase("chatty", "--concurrency", "1")
	write := func(lines int) { testkit.Must(t, get(fmt.Sprint(address, "lines=", lines)).err) }
	var cut atomic.Bool
	proxy := proxyTo(t, func(*http.Request) string {
		if cut.Load() {
			return ""
		}
		return p.APIServer
	})
	write(3)
	b := browser.openTab(t, strings.Replace(p.dashboardLink(), p.APIServer, proxy, 1))
	b.sees("h1", "Overview")
	b.eval("location.hash = '#/functions/default/chatty'")
	b.lists(".lines span", numbered(1, 3)...)
	for range 20 {
		write(5)
	}
	b.lists(".lines span", numbered(1, 103)...)

	b.excuse("net::ERR_")
	cut.Store(true)
	b.sees("#banner", "The apiserver does not answer")
	write(7)
	b.await("document.querySelector('#logs').className", "stale")
	write(10)
	cut.Store(false)
	b.lists(".lines span", numbered(1, 120)...)
	b.lists("#banner", "")

	b.tabTo("#logs input + button")
	b.press(kb.Enter)
	b.sees("#logs", "Resume")
	write(1380)
	testkit.Eventually(t, func() error {
		if last := p.fission("fn", "logs", "--name", "chatty", "--recordcount", "1"); !strings.Contains(last, "line 1500") {
			return fmt.Errorf("the last line is %q", last)
		}
		return nil
	})
	b.lists(".lines span", numbered(1, 120)...)
	b.press(kb.Enter)
	b.lists(".lines span", numbered(501, 1500)...)
	b.await("(({scrollHeight, scrollTop, clientHeight}) => scrollHeight - scrollTop - clientHeight < 2)(document.querySelector('.lines'))", "true")
	b.filter("line 77")
	b.lists(".lines span", append(numbered(77, 77), numbered(770, 779)...)...)
}

func testBuildLog(t *testing.T, browser chromium, p *platform) {
	script := filepath.Join(t.TempDir(), "build.sh")
	testkit.Must(t, os.WriteFile(script, []byte("#!/bin/sh\necho 'building "+markup+"'\nexit 1\n"), 0o755))
	p.fission("env", "create", "--name", "built", "--image", "binary", "--builder", "binary", "--poolsize", "0")
	p.fission("fn", "create", "--name", "unbuilt", "--env", "built", "--src", script, "--buildcmd", "./build.sh")
	b := p.functionTab(t, browser, "unbuilt")
	b.sees("#build", "failed", "building "+markup)
	b.sees("#state", "failing")
	b.sees("#triggers", "fission route create --function unbuilt")
	b.wantNoMarkup()
}

func testOtherOrigins(t *testing.T, browser chromium, p *platform) {
	page := p.deployShowcase("site") + "act=page"
	b := browser.openTab(t, p.dashboardLink(), p.Router)
	b.sees("#functions", "site")
	session := b.eval("sessionStorage.getItem('fission-session /')")

	// In the same tab, a function's page finds no credential, and could not use one.
	b.excuse("blocked by CORS policy|net::ERR_|status of 403")
	b.do(chromedp.Navigate(page))
	b.sees("h1", "A page")
	testkit.Same(t, "what it inherits", b.eval("[document.cookie, sessionStorage.length, localStorage.length]"), ",0,0")
	for _, attempt := range []string{
		fmt.Sprintf("'/v2/dashboard/functions', {headers: {Authorization: 'Bearer %s'}}", session),
		fmt.Sprintf("'/v2/functions/site', {method: 'DELETE', headers: {Authorization: 'Bearer %s'}}", p.Token),
		fmt.Sprintf("'/v2/invoke/default/site', {headers: {Authorization: 'Bearer %s'}}", p.Token),
		"'/healthz', {mode: 'no-cors'}",
	} {
		testkit.Same(t, attempt, b.eval(fmt.Sprintf("fetch(%q + %s).then(() => 'answered', () => 'blocked')", p.APIServer, attempt)), "blocked")
	}
	p.fission("fn", "get", "--name", "site")

	// A link to the dashboard works, and one to a function by way of the apiserver does not.
	b.eval(fmt.Sprintf("location.href = %q", p.APIServer+"/dashboard"))
	b.sees("#functions", "site")
	b.excuse("status of 401|status of 404.*favicon")
	b.do(chromedp.Navigate(p.APIServer + "/v2/invoke/default/site?act=page"))
	b.sees("body", "the token is missing")
}

// testReplicas signs in through a proxy that at first picks an apiserver which did not issue the ticket.
func testReplicas(t *testing.T, browser chromium, p *platform) {
	other := startBundle(t, newDataDir(t), "--apiserver")
	var exchanges atomic.Int32
	proxy := proxyTo(t, func(r *http.Request) string {
		if r.URL.Path == "/v2/dashboard/sessions" && exchanges.Add(1) <= 5 {
			return other.APIServer
		}
		return p.APIServer
	})
	b := browser.openTab(t, strings.Replace(p.dashboardLink(), p.APIServer, proxy, 1))
	b.excuse("status of 421")
	b.sees("h1", "Overview")
}

// testPrefixes has a proxy serve what could be two platforms at one origin.
func testPrefixes(t *testing.T, browser chromium, p *platform) {
	mux := http.NewServeMux()
	proxy := httptest.NewServer(mux)
	t.Cleanup(proxy.Close)
	signIn := func(prefix string) *tab {
		mux.Handle(prefix+"/", http.StripPrefix(prefix, relayTo(func(*http.Request) string { return p.APIServer })))
		b := browser.openTab(t, strings.Replace(p.dashboardLink(), p.APIServer, proxy.URL+prefix, 1))
		b.sees("h1", "Overview")
		return b
	}
	live, staging := signIn("/live"), signIn("/staging")
	staging.tabTo("#sign-out")
	staging.press(kb.Enter)
	staging.sees("h1", "Sign in")
	live.do(chromedp.Reload())
	live.sees("h1", "Overview")
}

func testRolesAway(t *testing.T, browser chromium, _ *platform) {
	p := startBundle(t, newDataDir(t), "--apiserver")
	b := p.functionTab(t, browser, "any")
	b.excuse("status of (404|503)")
	b.sees("#traffic", "--poolmgr")
	b.sees("#instances", "--poolmgr")
	b.sees("#logs", "--storage")
	b.tabTo("#call .primary")
	b.press(kb.Enter)
	b.sees("#call", "503", "--router")
	b.sees("#health", "problems")
	b.tabTo("#health summary")
	b.press(kb.Enter)
	b.sees("#health", "poolmgr", "failing")
}
