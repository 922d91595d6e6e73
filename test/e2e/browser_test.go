package e2e

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/test/internal/browser"
)

// tab is a browser's. Its test fails if the page asks another origin for anything, or if the console
// has a complaint, such as of a policy's violation, that the test has not excused.
type tab struct {
	t   *testing.T
	ctx context.Context

	mu         sync.Mutex
	requests   []string
	complaints []string
	excuses    []*regexp.Regexp
}

// chromium is a browser that lasts as long as a test.
type chromium struct{ ctx context.Context }

func startBrowser(t *testing.T) chromium {
	t.Helper()
	program := browser.Find()
	if program == "" {
		testkit.Missing(t, "chromium")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	t.Cleanup(cancel)
	ctx, stop, err := browser.Start(ctx, program)
	testkit.Must(t, err)
	t.Cleanup(stop)
	return chromium{ctx}
}

// openTab goes to an address, and lets the page use only that origin and the others.
func (c chromium) openTab(t *testing.T, address string, others ...string) *tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(c.ctx)
	b := &tab{t: t, ctx: ctx}
	b.do()
	testkit.Must(t, chromedp.Listen(ctx, func(event any) {
		if sent, ok := event.(*network.EventRequestWillBeSent); ok {
			b.note(&b.requests, sent.Request.URL)
		}
	}))
	console := chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range console {
			if err == nil && slices.Contains([]chromedp.ConsoleType{"error", "warning", chromedp.ConsoleException}, message.Type) {
				b.note(&b.complaints, message.Text+" at "+message.URL)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		listening.Wait()
		b.audit(append(others, regexp.MustCompile(`^http://[^/]+`).FindString(address)))
	})
	b.do(chromedp.Navigate(address))
	return b
}

func (b *tab) note(list *[]string, entry string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	*list = append(*list, entry)
}

func (b *tab) excuse(pattern string) { b.excuses = append(b.excuses, regexp.MustCompile(pattern)) }

func (b *tab) audit(origins []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.requests) == 0 {
		b.t.Error("no request was seen")
	}
	for _, address := range b.requests {
		if !slices.ContainsFunc(origins, func(origin string) bool { return strings.HasPrefix(address, origin+"/") }) {
			b.t.Errorf("the page asked for %s", address)
		}
	}
	for _, complaint := range b.complaints {
		if !slices.ContainsFunc(b.excuses, func(excuse *regexp.Regexp) bool { return excuse.MatchString(complaint) }) {
			b.t.Errorf("the console says: %s", complaint)
		}
	}
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	testkit.Must(b.t, chromedp.Do(b.ctx, steps...))
}

// press sends keys to whatever has the focus.
func (b *tab) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// eval returns the value of an expression as a string.
func (b *tab) eval(expression string) string {
	b.t.Helper()
	value, err := b.try(expression)
	testkit.Must(b.t, err)
	return value
}

func (b *tab) try(expression string) (string, error) {
	return chromedp.Run(b.ctx, chromedp.Evaluate[string]("(async () => String(await ("+expression+")))()", chromedp.EvalAwaitPromise))
}

// await waits until the value of an expression has each phrase.
func (b *tab) await(expression string, phrases ...string) {
	b.t.Helper()
	testkit.Eventually(b.t, func() error {
		value, err := b.try(expression)
		for _, phrase := range phrases {
			if err == nil && !strings.Contains(value, phrase) {
				err = fmt.Errorf("%s is %.2000q, with no %q", expression, value, phrase)
			}
		}
		return err
	})
}

// sees waits until an element shows each phrase.
func (b *tab) sees(selector string, phrases ...string) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.querySelector(%q).innerText", selector), phrases...)
}

// lists waits until the elements have just these texts.
func (b *tab) lists(selector string, texts ...string) {
	b.t.Helper()
	b.await(fmt.Sprintf("'«' + [...document.querySelectorAll(%q)].map((e) => e.textContent).join('|') + '»'", selector), "«"+strings.Join(texts, "|")+"»")
}

// tabTo presses Tab until an element has the focus, and checks that this shows.
func (b *tab) tabTo(selector string) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.querySelector(%q) !== null", selector), "true")
	for range 120 {
		if b.hasFocus(selector) {
			b.await("getComputedStyle(document.activeElement.closest('.segments label') ?? document.activeElement).outlineStyle", "solid")
			return
		}
		b.press("\t")
	}
	b.t.Fatalf("Tab does not reach %s", selector)
}

func (b *tab) hasFocus(selector string) bool {
	b.t.Helper()
	return b.eval(fmt.Sprintf("document.activeElement.matches(%q)", selector)) == "true"
}
