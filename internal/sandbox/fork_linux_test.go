package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"example.com/fission-bundle/environments"
	"example.com/fission-bundle/internal/testkit"
)

// testParent's forks run a command, or with none, the Python code that they are given.
const testParent = `import json, os, sys
sys.path.insert(0, sys.argv[1])
from fission_runtime.forking import fork_on_request
fork_on_request(3)
command = json.loads(os.environ["COMMAND"])
if len(command) > 1:
    os.execv(command[0], command)
exec(command[0])`

// forked reports whether the tests of started processes are being run again, on forks.
func forked() bool { return os.Getenv("FORKED") != "" }

func launch(t *testing.T, s *Sandbox, spec Spec) (*Process, error) {
	if !forked() && !strings.HasPrefix(t.Name(), "TestFork") {
		return s.Start(spec)
	}
	return parentIn(t, s).Fork(t.Context(), forFork(spec))
}

func forFork(spec Spec) Spec {
	command, _ := json.Marshal(spec.Command) // Strings always can be.
	spec.Variables = append(spec.Variables, "COMMAND="+string(command))
	return spec
}

var findPython = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("python3", "-c", "import sys; print(sys.executable, sys.prefix, sys.base_prefix, sep='\\n')").Output()
})

func startTestParent(s *Sandbox, dir string, output io.Writer) (*Parent, error) {
	found, err := findPython()
	code := Mount{From: filepath.Join(dir, "code"), At: "/code"}
	if err := errors.Join(err, os.CopyFS(code.From, environments.Files())); err != nil {
		return nil, err
	}
	paths := strings.Split(string(found), "\n")
	return s.StartParent(Spec{
		Command: []string{paths[0], "-u", "-c", testParent, s.Path(code) + "/python"}, Private: dir, Output: output,
		Mounts: []Mount{code, {From: paths[1]}, {From: paths[2]}},
	})
}

func parentIn(t *testing.T, s *Sandbox) *Parent {
	t.Helper()
	testkit.Need(t, "python3")
	parent, err := startTestParent(s, t.TempDir(), t.Output())
	testkit.Must(t, err)
	t.Cleanup(func() {
		parent.Kill()
		_ = parent.Wait()
	})
	return parent
}

// python is a fork that runs no other program, and so has only what it did to confine itself.
func python(t *testing.T, s *Sandbox, code string) Spec {
	spec := script(t, s, "")
	spec.Command = []string{code}
	return spec
}

func TestForksPassTheTestsOfStartedProcesses(t *testing.T) {
	testkit.Need(t, "python3")
	// A fork has its parent's variables too.
	cmd := exec.Command(executable(t), "-test.v", "-test.run=^TestProcess|^TestMemoryLimit|^TestAKill|^TestWhereProc", "-test.skip=GetsItsVariables")
	cmd.Env = append(os.Environ(), "FORKED=1")
	mustPass(t, cmd)
}

func TestForkKeepsNothingOfItsParent(t *testing.T) {
	from(t, plain, func(t *testing.T, l level) {
		s := at(t, l, Config{})
		spec := python(t, s, `import signal
print(sorted(os.listdir("/proc/self/fd")), os.readlink("/proc/self/fd/3")[:4], os.environb[b"A"], signal.getsignal(signal.SIGCHLD) == signal.SIG_DFL)`)
		spec.Variables = append(spec.Variables, "A=first", "A=\xff=\n")
		// The lifeline, and the listing.
		testkit.Same(t, "output", run(t, s, spec), `['0', '1', '2', '3', '4'] pipe b'\xff=\n' True`+"\n")
	})
}

func TestForkIsConfinedLikeAStartedProcess(t *testing.T) {
	const account = `grep -E '^(Cap|NoNewPrivs|Uid|Gid|Groups|Umask|SigBlk)' /proc/$PID/status; cat /proc/$PID/limits`
	from(t, plain, func(t *testing.T, l level) {
		s := at(t, l, Config{})
		var want strings.Builder
		started := script(t, s, "PID=self; "+account)
		started.Output = &want
		p, err := s.Start(started)
		testkit.Must(t, err)
		testkit.Must(t, p.Wait())
		got := run(t, s, python(t, s, fmt.Sprintf(`os.waitpid(os.spawnl(os.P_NOWAIT, "/bin/sh", "sh", "-c", "PID=$PPID; " + %q), 0)`, account)))
		testkit.Same(t, "the fork's status", got, want.String())
	})
}

func TestForksCannotReachTheirParentOrEachOther(t *testing.T) {
	from(t, landlocked, func(t *testing.T, l level) {
		s := at(t, l, Config{})
		parent := parentIn(t, s)
		other, err := parent.Fork(t.Context(), forFork(python(t, s, "import signal; signal.pause()")))
		testkit.Must(t, err)
		defer func() { other.Kill(); _ = other.Wait() }()
		keeper, _ := make(procReader, 4096).kin(other.PID())
		var output strings.Builder
		spec := python(t, s, fmt.Sprintf(`for pid in %d, %d, %d, %d, os.getppid():
    for name in "environ", "mem", "fd/3", "root/etc/passwd":
        try: open(f"/proc/{pid}/{name}"); print("opened", name, "of", pid)
        except OSError: pass`, parent.PID(), parent.child.Pid, other.PID(), keeper))
		spec.Output = &output
		p, err := parent.Fork(t.Context(), forFork(spec))
		testkit.Must(t, err)
		for _, kind := range []string{"user", "mnt", "pid"} {
			theirs, _ := os.Readlink(fmt.Sprintf("/proc/%d/ns/%s", other.PID(), kind))
			for _, pid := range []int{os.Getpid(), parent.PID(), p.PID()} {
				if same, _ := os.Readlink(fmt.Sprintf("/proc/%d/ns/%s", pid, kind)); l == namespaced && (theirs == "" || same == theirs) {
					t.Errorf("a fork has the %s namespace %q, and process %d has %q", kind, theirs, pid, same)
				}
			}
		}
		testkit.Must(t, p.Wait())
		testkit.Same(t, "surprises", output.String(), "")
	})
}

// The interpreter was opened in the parent's root, and stays within a fork's reach.
func TestForkHasItsInterpreterReadOnly(t *testing.T) {
	s := at(t, namespaced, Config{})
	testkit.Same(t, "output", run(t, s, python(t, s, `print(os.statvfs("/proc/self/exe").f_flag & os.ST_RDONLY)`)), "1\n")
}

func TestForkOutlivesItsParent(t *testing.T) {
	from(t, plain, func(t *testing.T, l level) {
		s := at(t, l, Config{})
		parent, err := startTestParent(s, t.TempDir(), t.Output())
		testkit.Must(t, err)
		spec := forFork(python(t, s, "import signal; signal.pause()"))
		p, err := parent.Fork(t.Context(), spec)
		testkit.Must(t, errors.Join(err, syscall.Kill(parent.PID(), syscall.SIGKILL)))
		if _, err := parent.Fork(t.Context(), forFork(python(t, s, "pass"))); err == nil {
			t.Error("a dead parent forked")
		}
		testkit.Same(t, "the parent's end", fmt.Sprint(parent.Wait()), "signal: killed")
		p.Terminate()
		testkit.Same(t, "the fork's end", fmt.Sprint(p.Wait()), "signal: terminated")
	})
}

func TestForkEndsWithItsHelperOrItsKeeper(t *testing.T) {
	from(t, plain, func(t *testing.T, l level) {
		s := at(t, l, Config{})
		for _, victim := range []string{"helper", "keeper"} {
			pipe, awaitAllGone := witness(t)
			code := `os.fork() and print("ready"); os.read(3, 1)`
			if victim == "helper" {
				code = "os.setsid(); " + code
			}
			spec := python(t, s, code)
			spec.Files = []*os.File{pipe}
			p := start(t, s, spec)
			p.expect("ready")
			keeper, _ := make(procReader, 4096).kin(p.PID())
			testkit.Must(t, syscall.Kill(map[string]int{"helper": p.child.Pid, "keeper": keeper}[victim], syscall.SIGKILL))
			testkit.Same(t, "the end without a "+victim, fmt.Sprint(<-p.ended), "signal: killed")
			awaitAllGone()
		}
	})
}

func TestForkThatCannotMoveInSaysWhy(t *testing.T) {
	from(t, plain, func(t *testing.T, l level) {
		s := at(t, l, Config{})
		spec := python(t, s, "pass")
		spec.WorkDir = "/absent"
		_, err := launch(t, s, spec)
		mustContain(t, fmt.Sprint(err), "the fork failed", "/absent")
	})
}

func TestForkStopsWaitingForAParentWhenAsked(t *testing.T) {
	s := at(t, plain, Config{})
	parent, err := s.StartParent(script(t, s, "exec sleep 600"))
	testkit.Must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := parent.Fork(ctx, script(t, s, "")); err == nil {
		t.Error("it forked")
	}
	parent.Kill()
	_ = parent.Wait()
}
