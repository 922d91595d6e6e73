package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/test/internal/harness"
)

// seed is the same in the forks of one parent, and differs between interpreters that were started.
const seed = `hash("text")`

// startPythons adds an environment named python, which keeps no runtimes waiting.
func startPythons(t *testing.T, adapt func(*exec.Cmd), kind string, flags ...string) shells {
	t.Helper()
	python, err := harness.Run(testkit.Need(t, "python3"), "-c", "import flask, sys; print(sys.executable)")
	if err != nil {
		testkit.Missing(t, "Flask for python3")
	}
	s := startShells(t, adapt, kind, append([]string{"--python", strings.TrimSpace(python)}, flags...)...)
	s.addPython("python")
	return s
}

func (s shells) addPython(name string, flags ...string) {
	s.fission(append([]string{"env", "create", "--name", name, "--image", "python", "--poolsize", "0"}, flags...)...)
}

// evaluator makes a function that evaluates Python expressions, and returns a way to call it.
func (s shells) evaluator(name, environment string, flags ...string) func(expression string) string {
	s.t.Helper()
	s.fission(append([]string{"fn", "create", "--name", name, "--env", environment, "--code", "testdata/evaluate.py",
		"--url", "/" + name, "--method", "POST", "--concurrency", "1"}, flags...)...)
	return func(expression string) string {
		s.t.Helper()
		got := s.post(name, expression)
		if got.status != http.StatusOK {
			s.t.Fatalf("%s: %+v\n%s", expression, got, s.Output())
		}
		return got.body
	}
}

func (s shells) awaitSaying(want string, command ...string) {
	s.t.Helper()
	testkit.Eventually(s.t, func() error {
		if said := s.fission(command...); !strings.Contains(said, want) {
			return fmt.Errorf("%q is missing from %s", want, said)
		}
		return nil
	})
}

// childrenOf returns the ids of a process's children.
func childrenOf(pid int) (children []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid)) // Only a bad pattern fails.
	for _, list := range lists {
		text, _ := os.ReadFile(list) // The thread may have ended.
		for field := range strings.FieldsSeq(string(text)) {
			child, _ := strconv.Atoi(field)
			children = append(children, child)
		}
	}
	return children
}

func descendantsOf(pid int) (all []int) {
	for _, child := range childrenOf(pid) {
		all = append(append(all, child), descendantsOf(child)...)
	}
	return all
}

// parent finds the process that runtimes are forked from. It is the first with its variable.
func (s shells) parent() int {
	s.t.Helper()
	for _, pid := range descendantsOf(s.Process.Pid) {
		if variables, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)); strings.Contains(string(variables), "FISSION_FORK_FD=") {
			return pid
		}
	}
	s.t.Fatalf("there is no parent: %s", s.Output())
	return 0
}

func atEachLevel(t *testing.T, test func(s shells, kind string)) {
	t.Parallel()
	for _, kind := range []string{"namespaces", "Landlock", "none"} {
		t.Run(kind, func(t *testing.T) {
			adapt, flags := func(*exec.Cmd) {}, []string{"--sandbox=auto"}
			switch trial := exec.Command("/bin/true"); kind {
			case "none":
				flags = []string{"--sandbox=off"}
			case "Landlock":
				if withoutNamespaces(trial); trial.Run() != nil {
					testkit.Missing(t, "a kernel that allows one user namespace, in which to refuse the rest")
				}
				adapt = withoutNamespaces
			}
			test(startPythons(t, adapt, kind, flags...), kind)
		})
	}
}

func TestAForkHasWhatAStartedRuntimeHas(t *testing.T) {
	atEachLevel(t, func(s shells, kind string) {
		t := s.t
		s.addPython("tinted", "--runtime-env", "COLOUR=teal")
		s.addPython("tuned", "--runtime-env", "PYTHONOPTIMIZE=1")
		owner, snoop := s.evaluator("owner", "tinted", "--secret", "db", "--configmap", "shop"), s.evaluator("snoop", "python")
		started := s.evaluator("started", "tuned")
		testkit.Same(t, "the seed of another fork", owner(seed), snoop(seed))
		testkit.Same(t, "a variable that only a start heeds", started("sys.flags.optimize"), "1")

		const colour = `os.getenv("COLOUR"), sh("printenv COLOUR")`
		testkit.Same(t, "the variables", owner(colour)+s.evaluator("later", "python")(colour), `('teal', 'teal\n')(None, '')`)
		for _, expression := range []string{
			`sorted(os.environ.keys() - {"PYTHONOPTIMIZE"})`, "sys.path, sys.argv, flask.__file__",
			`os.getcwd() == tempfile.gettempdir() == os.environ["TMPDIR"] == os.path.expanduser("~")`, `sh("ls -A / /.fission $TMPDIR 2>&1 | grep -v :")`,
		} {
			testkit.Same(t, expression, snoop(expression), started(expression))
		}
		if number := owner("random.random()"); number == snoop("random.random()") {
			t.Errorf("both forks drew %s", number)
		}

		testkit.Same(t, "its configuration", owner(fmt.Sprintf("sh(%q)", readConfiguration+"; echo >$TMPDIR/private; cp $TMPDIR/private $TMPDIR/../userfunc")), "swordfisheuro")
		if kind != "none" {
			testkit.Same(t, "what another finds", snoop(fmt.Sprintf("sh(%q)", s.snooping())), "")
		}

		owner(`print("from the owner"), print("and its errors", file=sys.stderr)`)
		snoop(`print("from the other")`)
		s.awaitSaying("from the other", "fn", "log", "--name", "snoop")
		s.awaitSaying("and its errors", "fn", "log", "--name", "owner")
		if log := s.fission("fn", "log", "--name", "owner"); !strings.Contains(log, "from the owner") || strings.Contains(log, "the other") {
			t.Errorf("the owner's log: %s", log)
		}
		s.post("snoop", "os._exit(7)")
		s.awaitSaying("exit status 7", "fn", "log", "--name", "snoop")

		testkit.Same(t, "the seed of one with a limit", s.evaluator("greedy", "python", "--maxmemory", "100")(seed), owner(seed))
		testkit.Same(t, "above its limit", s.post("greedy", `len(b"x" * 2**30), sh("sleep 30")`).status, http.StatusBadGateway)
		s.awaitSaying("more than its 100Mi of memory", "fn", "describe", "--name", "greedy")
	})
}

func TestForksOutliveTheirParentButNotTheBundle(t *testing.T) {
	atEachLevel(t, func(s shells, _ string) {
		t := s.t
		first := s.evaluator("first", "python")
		first(`os.spawnlp(os.P_NOWAIT, "sleep", "sleep", "600")`)
		before, all, parent := first(seed), descendantsOf(s.Process.Pid), s.parent()
		testkit.Must(t, syscall.Kill(parent, syscall.SIGKILL))
		awaitEnd(t, parent)
		second := s.evaluator("second", "python")(seed)
		third, fourth := s.evaluator("third", "python")(seed), s.evaluator("fourth", "python")(seed)
		if first(seed) != before || second == before || third != fourth {
			t.Errorf("the first's seed was %s and is %s; the later ones have %s, %s and %s", before, first(seed), second, third, fourth)
		}
		all = append(all, descendantsOf(s.Process.Pid)...)
		s.Kill()
		for _, pid := range all {
			awaitEnd(t, pid)
		}
	})
}

func TestAStoppedBundleLeavesNothingOfItsForks(t *testing.T) {
	t.Parallel()
	s := startPythons(t, func(*exec.Cmd) {}, "namespaces")
	s.evaluator("only", "python")(seed)
	all := descendantsOf(s.Process.Pid)
	testkit.Must(t, s.Stop())
	for _, pid := range all {
		awaitEnd(t, pid)
	}
	left, err := harness.Run("find", s.dataDir, "-name", "parent.*", "-o", "-type", "s")
	testkit.Must(t, err)
	testkit.Same(t, "what is left", left, "")
}

func TestTheParentEndsWithItsLastEnvironment(t *testing.T) {
	t.Parallel()
	s := startPythons(t, func(*exec.Cmd) {}, "namespaces")
	s.evaluator("only", "python")(seed)
	parent := s.parent()
	s.fission("fn", "delete", "--name", "only")
	s.fission("env", "delete", "--name", "python")
	awaitEnd(t, parent)
}

func TestAPackagesOwnFlaskWinsInAFork(t *testing.T) {
	t.Parallel()
	s := startPythons(t, func(*exec.Cmd) {}, "namespaces")
	ordinary, flask := s.evaluator("ordinary", "python"), filepath.Join(s.home, "flask")
	testkit.Must(t, os.CopyFS(flask, os.DirFS(ordinary("flask.__path__[0]"))))
	code := s.write("main.py", "import flask\nmain = lambda: f\"{hash('text')} {flask.__file__}\"\n")
	s.fission("fn", "create", "--name", "own", "--env", "python", "--deploy", code, "--deploy", flask, "--url", "/own")
	testkit.Same(t, "its seed and its Flask", get(s.Router+"/own").body, ordinary(seed)+" /userfunc/deployarchive/flask/__init__.py")
}

func TestAnInterpreterThatCannotForkIsStartedEachTime(t *testing.T) {
	t.Parallel()
	python := barePython(t, false)
	libraries, err := filepath.Glob(filepath.Join(python, "../../lib/python*/site-packages"))
	const thread = "import threading; threading.Thread(target=threading.Event().wait, daemon=True).start()\n"
	testkit.Must(t, errors.Join(err, os.WriteFile(filepath.Join(libraries[0], "thread.pth"), []byte(thread), 0o644)))
	p := startWithPython(t, newDataDir(t), python)
	testkit.Same(t, "the reply", get(p.Router+"/plain").body, "plain")
	mustSay(t, p.Output(), "has started a thread")
	testkit.Same(t, "warnings", strings.Count(p.Output(), "cannot fork Python runtimes"), 1)
}
