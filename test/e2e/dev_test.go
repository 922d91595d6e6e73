package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

// desk is where someone runs fission dev: a directory with code, and a home of their own.
type desk struct {
	t       *testing.T
	dir     string
	environ []string
}

func newDesk(t *testing.T, dataDir string) *desk {
	dir := t.TempDir()
	return &desk{t, dir, append(os.Environ(),
		"FISSION_DATA_DIR="+dataDir, "XDG_CACHE_HOME="+filepath.Join(dir, ".cache"), "KUBECONFIG="+filepath.Join(dir, "kubeconfig"))}
}

// save writes a file as many editors do: by renaming another over it.
func (d *desk) save(name, text string) {
	d.t.Helper()
	file := filepath.Join(d.dir, name)
	testkit.Must(d.t, os.MkdirAll(filepath.Dir(file), 0o700))
	testkit.Must(d.t, os.WriteFile(file+"~", []byte(text), 0o600))
	testkit.Must(d.t, os.Rename(file+"~", file))
}

func (d *desk) runs() []string {
	runs, _ := filepath.Glob(filepath.Join(d.dir, ".cache", "fission-dev", "runs", "*")) // Only a bad pattern fails.
	return runs
}

// devRun is a running fission dev.
type devRun struct {
	*exec.Cmd
	t    *testing.T
	log  string
	read int
}

func (d *desk) dev(args ...string) *devRun {
	d.t.Helper()
	log, err := os.CreateTemp(d.dir, "*.log")
	testkit.Must(d.t, err)
	r := &devRun{Cmd: exec.Command(filepath.Join(bin, "fission"), append([]string{"dev", "--port", "0"}, args...)...), t: d.t, log: log.Name()}
	r.Dir, r.Env, r.Stdout, r.Stderr, r.SysProcAttr = d.dir, d.environ, log, log, &syscall.SysProcAttr{Setpgid: true}
	testkit.Must(d.t, r.Start())
	testkit.Must(d.t, log.Close())
	d.t.Cleanup(func() {
		if r.Process.Signal(syscall.SIGTERM) == nil {
			_ = r.Wait() // Tests that care have waited.
		}
		if d.t.Failed() {
			d.t.Log(r.output())
		}
	})
	return r
}

func (r *devRun) output() string {
	text, _ := os.ReadFile(r.log) // Whoever looks for something in it reports its absence.
	return string(text)
}

// await returns the last group of the pattern's first match since the one before.
func (r *devRun) await(pattern string) (group string) {
	r.t.Helper()
	testkit.Eventually(r.t, func() error {
		unread := r.output()[r.read:]
		at := regexp.MustCompile(pattern).FindStringSubmatchIndex(unread)
		if at == nil {
			return fmt.Errorf("no %q in %q", pattern, unread)
		}
		group, r.read = unread[at[len(at)-2]:at[len(at)-1]], r.read+at[1]
		return nil
	})
	return group
}

func (r *devRun) url() string { return r.await(`Serving .*at (http\S+)\n`) }

// signal goes to the whole group, as a terminal's does.
func (r *devRun) signal(signal syscall.Signal) error {
	testkit.Must(r.t, syscall.Kill(-r.Process.Pid, signal))
	return r.Wait()
}

func answering(text string) string {
	return fmt.Sprintf("module.exports = () => { console.log('saying', %q); return { status: 200, body: %[1]q }; };", text)
}

func awaitAnswer(t *testing.T, url, want string) {
	t.Helper()
	testkit.Eventually(t, func() error {
		if r := get(url); r.body != want {
			return fmt.Errorf("got %+v, want %q", r, want)
		}
		return nil
	})
}

func TestDevDeploysEachSaveOnAPrivatePlatform(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "node")
	d := newDesk(t, newDataDir(t))
	d.save("My App.js", "module.exports = (;")
	r := d.dev("My App.js")
	url := r.url()
	r.await(`(?s)Not deployed: .*SyntaxError.*Nothing is served`)

	d.save("My App.js", answering("one"))
	r.await("Deployed")
	if strings.Contains(r.output(), "saying") {
		t.Error("the function was called unasked")
	}
	testkit.Same(t, "the answer", get(url).body, "one")
	if between := r.await("(?s)(.*)saying one"); strings.Contains(between, "SyntaxError") {
		t.Errorf("the first code was loaded again: %s", between)
	}

	d.save("My App.js", "throw new Error('broken');")
	r.await(`(?s)Not deployed: .*broken.*still served`)
	testkit.Same(t, "the answer after a bad save", get(url).body, "one")

	d.save("My App.js", "require('fs').writeSync(1, 'stuck\\n'); for (;;);")
	r.await("stuck")
	for i := range 30 {
		d.save("My App.js", answering(fmt.Sprint("save ", i)))
	}
	awaitAnswer(t, url, "save 29")

	testkit.Must(t, r.signal(syscall.SIGINT))
	testkit.Same(t, "what is left", d.runs(), nil)
}

func TestDevsPrivatePlatformEndsWithIt(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "node")
	d := newDesk(t, newDataDir(t))
	d.save("f.js", answering("one"))
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGHUP} {
		r := d.dev("f.js")
		url := r.url()
		r.await("Deployed")
		testkit.Same(t, "the number of runs' directories", len(d.runs()), 1)
		if err := r.signal(signal); signal != syscall.SIGKILL {
			testkit.Must(t, err)
		}
		testkit.Eventually(t, func() error {
			if reply := get(url); reply.body == "one" {
				return fmt.Errorf("it still serves after %v", signal)
			}
			return nil
		})
	}
	testkit.Same(t, "what is left", d.runs(), nil)
}

func (p *platform) names(kinds ...string) (names []string) {
	for _, kind := range kinds {
		for _, line := range strings.Split(p.fission(kind, "list"), "\n")[1:] {
			if name, _, found := strings.Cut(line, " "); found {
				names = append(names, name)
			}
		}
	}
	return slices.Sorted(slices.Values(names))
}

func TestDevSharesARunningPlatform(t *testing.T) {
	t.Parallel()
	p := start(t)
	p.deploy("f")
	everything := []string{"env", "pkg", "fn", "route", "secret"}
	before := p.names(everything...)
	d := newDesk(t, p.dataDir)
	d.save("f.js", answering("one"))
	d.save("vars", "A=1")

	for flags, want := range map[string]string{"--prefix=/f": "path /f is in use", "--name=f --prefix=/g": `function "f" exists already`} {
		r := d.dev(append(strings.Fields(flags), "f.js")...)
		if r.await(want); r.Wait() == nil {
			t.Errorf("%s succeeded", flags)
		}
	}
	testkit.Same(t, "the objects after refusals", p.names(everything...), before)

	killed := d.dev("f.js", "--env-file", "vars")
	testkit.Same(t, "the first URL", killed.url(), p.Router+"/f-dev")
	r := d.dev("f.js")
	testkit.Same(t, "the second URL", r.url(), p.Router+"/f-dev-2")
	killed.await("Deployed")
	r.await("Deployed")
	_ = killed.signal(syscall.SIGKILL) // That is its status.
	heir := d.dev("f.js")
	testkit.Same(t, "the URL that a killed run had", heir.url(), p.Router+"/f-dev")
	p.fission("fn", "delete", "--name", "f-dev")
	if heir.await(`"f-dev" has been deleted from`); heir.Wait() == nil {
		t.Error("it succeeded without its function")
	}

	testkit.Must(t, p.Stop())
	d.save("f.js", answering("two"))
	r.await("does not answer")
	p = startBundle(t, p.dataDir)
	awaitAnswer(t, r.url(), "two")
	r.await("saying two")

	testkit.Must(t, r.signal(syscall.SIGTERM))
	testkit.Same(t, "the objects afterwards", p.names(everything...), before)
	get(p.Router + "/f").pid(t)
}

func TestDevGoesNowhereThatOnlyAVariableNames(t *testing.T) {
	t.Parallel()
	p := start(t)
	d := newDesk(t, newDataDir(t))
	d.environ = append(d.environ, "FISSION_URL="+p.APIServer, "FISSION_TOKEN="+p.Token)
	d.save("app/run.sh", "echo one")
	d.save("app/notes.txt", "The entry point is needed from the first load on.")
	r := d.dev("app")
	r.await(`FISSION_URL has no effect.*\n.*private platform.*\nServing.*\n(.*Still loading\n)?(.*Deployed)`)
	testkit.Same(t, "the functions there", p.names("fn"), nil)
}

func TestDevInstallsDependenciesOnlyWhenTheirListChanges(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "node")
	testkit.Need(t, "npm")
	d := newDesk(t, newDataDir(t))
	const code = "module.exports = () => ({ status: 200, body: require('ms')(%d) });"
	d.save("app/index.js", fmt.Sprintf(code, 1000))
	d.save("app/package.json", `{"dependencies": {"ms": "2.1.3"}}`)
	r := d.dev("app")
	url := r.url()
	r.await(`(?s)Installing.*added 1 package.*Deployed`)
	d.save("app/index.js", fmt.Sprintf(code, 2000))
	awaitAnswer(t, url, "2s")
	testkit.Same(t, "installations", strings.Count(r.output(), "Installing"), 1)

	d.save("app/package.json", `{"dependencies": {"ms": "2.1.3"}, "scripts": {"prepare": "echo no luck; exit 1"}}`)
	r.await(`(?s)Building.*no luck.*Not deployed: the build command failed`)
	testkit.Same(t, "the answer after a failed build", get(url).body, "2s")
	d.save("app/package.json", `{"dependencies": {"ms": "2.1.3"}, "scripts": {"prepare": "echo slow; sleep 600"}}`)
	r.await(`\nslow\n`)
	d.save("app/index.js", fmt.Sprintf(code, 3000))
	d.save("app/package.json", `{"dependencies": {"ms": "2.1.3"}}`)
	awaitAnswer(t, url, "3s")
}

func TestDevServesAURLOfItsOwnIfTheRoutersIsNotKnown(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "node")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	p := startBundle(t, newDataDir(t), "--apiserver", "--poolmgr", "--storage", "--router-url", free.Addr().String())
	free.Close()
	apart{platform: p}.startRole("--router", "--poolmgr-url", p.Internal, "--internal-addr", free.Addr().String())
	d := newDesk(t, newDataDir(t))
	d.environ = append(d.environ, "FISSION_TOKEN="+p.Token)
	d.save("f.js", "exports.echo = ({ request }) => ({ status: 201, body: request.method + request.url + request.body });")
	r := d.dev("f.js", "--server", p.APIServer)
	url := r.url()
	r.await("Deployed")
	got := readReply(newClient().Post(url+"/a%2Fb?c=d", "text/plain", strings.NewReader("!")))
	testkit.Same(t, "the answer", fmt.Sprint(got.status, got.body), "201POST/a%2Fb?c=d!")
}
