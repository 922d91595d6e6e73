package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"example.com/fission-bundle/internal/testkit"
)

func TestProcessEndsAsItSays(t *testing.T) {
	from(t, plain, func(t *testing.T, l level) {
		s := at(t, l, Config{})
		for text, want := range map[string]string{
			"exit 0": "<nil>", "exit 137": "exit status 137", "kill -9 $$": "signal: killed", "kill $$": "signal: terminated",
			"(true &); (false &); trap '' INT; kill -INT 0; exit 3": "exit status 3",
		} {
			testkit.Same(t, text, fmt.Sprint(<-start(t, s, script(t, s, text)).ended), want)
		}
		spec := script(t, s, "")
		spec.Command = []string{"/usr/bin/absent"}
		if _, err := s.Start(spec); err == nil || !strings.Contains(err.Error(), "/usr/bin/absent") || !strings.Contains(err.Error(), "no such file") {
			t.Errorf("starting a program that is not there: %v", err)
		}
	})
}

func TestAKillDoesNotHideAnEarlierEnd(t *testing.T) {
	s := at(t, namespaced, Config{})
	p := start(t, s, script(t, s, "echo ready; exec sleep 600"))
	p.expect("ready")
	testkit.Must(t, p.child.Signal(syscall.SIGSTOP)) // The helper is late to report.
	testkit.Must(t, syscall.Kill(p.PID(), syscall.SIGUSR2))
	p.Kill()
	testkit.Must(t, p.child.Signal(syscall.SIGCONT))
	testkit.Same(t, "the end", fmt.Sprint(<-p.ended), "signal: user defined signal 2")
}

func TestProcessGetsItsVariablesAndNoOthers(t *testing.T) {
	from(t, plain, func(t *testing.T, l level) {
		s := at(t, l, Config{})
		spec := script(t, s, "")
		spec.Command, spec.Variables = []string{"/usr/bin/env"}, nil
		testkit.Same(t, "with none", run(t, s, spec), "")
		large := "C=" + strings.Repeat("x", 100_000)
		spec.Variables = []string{"A=first", "A=last", "B=\xff\n", large}
		if got := run(t, s, spec); got != "A=last\nB=\xff\n\n"+large+"\n" {
			t.Errorf("got %.50q", got)
		}
	})
}

func TestProcessGetsNoStrayDescriptor(t *testing.T) {
	stray, err := unix.FcntlInt(1, unix.F_DUPFD, 20)
	testkit.Must(t, err)
	defer func() { testkit.Must(t, unix.Close(stray)) }()
	from(t, landlocked, func(t *testing.T, l level) {
		s := at(t, l, Config{})
		testkit.Same(t, "descriptors", run(t, s, script(t, s, "cat; ls /proc/self/fd")), "0\n1\n2\n3\n4\n") // The lifeline, and the listing.
	})
}

func TestProcessTakesSignals(t *testing.T) {
	from(t, plain, func(t *testing.T, l level) {
		s := at(t, l, Config{})
		for want, send := range map[string]func(*Process){
			"exit status 7":  (*Process).Terminate,
			"exit status 8":  func(p *Process) { testkit.Must(t, syscall.Kill(p.PID(), syscall.SIGUSR1)) },
			"signal: killed": (*Process).Kill,
		} {
			pipe, awaitAllGone := witness(t)
			spec := script(t, s, "trap 'exit 7' TERM; trap 'exit 8' USR1; sleep 60 & echo ready; wait")
			spec.Files = []*os.File{pipe}
			p := start(t, s, spec)
			p.expect("ready")
			send(p.Process)
			testkit.Same(t, "the end", fmt.Sprint(<-p.ended), want)
			awaitAllGone()
		}
	})
}

func TestProcessAloneHoldsItsFiles(t *testing.T) {
	from(t, plain, func(t *testing.T, l level) {
		s := at(t, l, Config{})
		pipe, awaitAllGone := witness(t)
		spec := script(t, s, "exec 4>&-; read _ <&3; echo alive")
		spec.Files = []*os.File{pipe}
		p := start(t, s, spec)
		awaitAllGone()
		testkit.Same(t, "output", p.finish(), "alive\n")
	})
}

func TestProcessDiesWithAKilledBundle(t *testing.T) {
	from(t, plain, func(t *testing.T, l level) {
		at(t, l, Config{})
		output, shared, err := os.Pipe()
		testkit.Must(t, err)
		bundle := exec.Command(executable(t), "supervise", fmt.Sprint(int(l)), t.TempDir())
		bundle.Stdout = shared
		testkit.Must(t, errors.Join(bundle.Start(), shared.Close(), output.SetReadDeadline(time.Now().Add(30*time.Second))))
		_, err = io.ReadFull(output, make([]byte, 2*len("started\n")))
		testkit.Must(t, errors.Join(err, bundle.Process.Kill()))
		_ = bundle.Wait()
		if _, err := io.ReadAll(output); err != nil {
			t.Errorf("a process still holds the output open: %v", err)
		}
		testkit.Must(t, output.Close())
	})
}

func TestMemoryLimitStopsOnlyTheOffender(t *testing.T) {
	from(t, plain, func(t *testing.T, l level) {
		s := at(t, l, Config{})
		limited := func(text string) Spec {
			spec := script(t, s, text, Mount{From: executable(t)})
			spec.Variables, spec.MemoryLimit = append(spec.Variables, "SELF="+executable(t)), 128<<20
			return spec
		}
		modest := start(t, s, limited(`"$SELF" allocate 70 & read _ <&3; kill -0 $! && echo alive`))
		modest.expect("allocated 70")
		for _, text := range []string{
			`exec "$SELF" allocate 1000`,
			`"$SELF" allocate 70 & setsid "$SELF" allocate 70 & wait`,
			`("$SELF" allocate 1000 &); read _ <&3`,
		} {
			pipe, awaitAllGone := witness(t)
			spec := limited(text)
			spec.Files = []*os.File{pipe}
			offender := start(t, s, spec)
			awaitAllGone()
			if err := <-offender.ended; !errors.Is(err, ErrMemory) {
				t.Errorf("%s: %v", text, err)
			}
			if output, _ := io.ReadAll(offender.lines); strings.Contains(string(output), "1000") {
				t.Errorf("%s: it got all that it asked for", text)
			}
		}
		testkit.Same(t, "the modest one", modest.finish(), "alive\n")
	})
}

func TestMemoryThatForksShareCountsOnce(t *testing.T) {
	s := at(t, plain, Config{})
	p := start(t, s, script(t, s, `large=$(head -c 16000000 /dev/zero | tr '\0' x)
		for _ in 1 2 3 4 5 6 7 8; do read _ <&3 & done; echo forked; wait`))
	p.expect("forked")
	m := s.census.newMeter(p.PID(), p.PID())
	const limit = 100 << 20
	if rough, exact := m.read(1<<40).bytes, m.read(limit).bytes; rough < limit || exact > limit || exact < 16_000_000 {
		t.Errorf("read %d bytes roughly, and %d exactly", rough, exact)
	}
}

// Until it runs its program, a child of vfork has all of its parent's memory. This one waits at a FIFO.
func TestAChildThatIsStartingAddsNoMemory(t *testing.T) {
	s := at(t, plain, Config{})
	spec := script(t, s, "")
	spec.Variables, spec.Command = os.Environ(), []string{testkit.Need(t, "python3"), "-c", `import os
large = b"x" * (60 << 20)
os.mkfifo("fifo")
os.posix_spawn("/bin/true", ["true"], {}, file_actions=[(os.POSIX_SPAWN_OPEN, 0, "fifo", os.O_RDONLY, 0)])`}
	p := start(t, s, spec)
	m := s.census.newMeter(p.PID(), p.PID())
	const limit = 100 << 20
	testkit.Eventually(t, func() error {
		if rough := m.read(1 << 40).bytes; rough < limit {
			return fmt.Errorf("read %d bytes roughly", rough)
		}
		return nil
	})
	if exact := m.read(limit).bytes; exact > limit {
		t.Errorf("read %d bytes exactly", exact)
	}
}

func BenchmarkStart(b *testing.B) {
	for l := range namespaced + 1 {
		b.Run(l.String(), func(b *testing.B) {
			s := at(b, l, Config{Environ: os.Environ()})
			spec := script(b, s, "")
			for b.Loop() {
				p, err := s.Start(spec)
				testkit.Must(b, err)
				testkit.Must(b, p.Wait())
			}
		})
	}
}

func TestASpareHelperServesOnce(t *testing.T) {
	from(t, landlocked, func(t *testing.T, l level) {
		s := at(t, l, Config{})
		s.Prepare()
		spare := s.spare.Load().process
		p := start(t, s, script(t, s, "read _ <&3; echo works"))
		testkit.Same(t, "the helper", p.child.Pid, spare.Pid)
		testkit.Same(t, "the next", run(t, s, script(t, s, "echo works")), "works\n")
		testkit.Same(t, "output", p.finish(), "works\n")

		s.Prepare()
		spare = s.spare.Load().process
		testkit.Must(t, errors.Join(spare.Kill(), unix.Waitid(unix.P_PID, spare.Pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil)))
		testkit.Same(t, "after a spare has died", run(t, s, script(t, s, "echo works")), "works\n")

		s.Prepare()
		spare = s.spare.Load().process
		if s.Release(); !errors.Is(spare.Signal(syscall.Signal(0)), os.ErrProcessDone) {
			t.Error("a spare that was released has not ended")
		}
	})
}
