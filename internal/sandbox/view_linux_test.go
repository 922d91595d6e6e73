package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

// attempts runs each line of shell, and reports those that fail when they should work, or the reverse.
func attempts(t *testing.T, s *Sandbox, mounts []Mount, allowed, denied []string) {
	t.Helper()
	var text strings.Builder
	for _, line := range allowed {
		fmt.Fprintf(&text, "(%s) >/dev/null || echo failed: %q\n", line, line)
	}
	for _, line := range denied {
		fmt.Fprintf(&text, "if (%s) >/dev/null 2>&1; then echo worked: %q; fi\n", line, line)
	}
	testkit.Same(t, "surprises", run(t, s, script(t, s, text.String(), mounts...)), "")
}

func TestProcessSeesItsMountsAndNothingPrivate(t *testing.T) {
	from(t, landlocked, func(t *testing.T, l level) {
		dir := write(t, t.TempDir(), "stray", "prefix/lib/library", "prefix/token", "prefix/var/data/store", "prefix/var/data/lent/file",
			"home/.ssh/key", "home/.local/bin/tool", "home/.local/lib/module", "home/.local/share/keyring",
			"conda/bin/tool", "conda/conda-meta/history", "conda/share/terms", "conda/data/store", "versions/1/tool")
		testkit.Must(t, errors.Join(os.Symlink("versions/1", dir+"/latest"), os.Symlink(dir+"/latest", dir+"/current"), os.Symlink("prefix/var", dir+"/var")))
		s := at(t, l, Config{
			Hidden:  []string{dir + "/var/data", dir + "/prefix/token", dir + "/conda/data", dir + "/absent"},
			Environ: []string{"HOME=" + dir + "/home", fmt.Sprintf("PATH=%[1]s/home:%[1]s/home/.local/bin:%[1]s/conda/bin:%[1]s/conda/data:.:/tmp", dir)},
		})
		moved := Mount{From: dir + "/prefix", At: "/moved/here"}
		mounts := []Mount{{From: dir + "/prefix/var/data/lent"}, {From: dir + "/prefix"}, moved, {From: dir + "/current/tool"}, {From: dir + "/absent"}}
		var allowed, denied []string
		for _, name := range []string{
			"prefix/lib/library", "prefix/var/data/lent/file", "home/.local/bin/tool", "home/.local/lib/module", "conda/share/terms", "current/tool",
		} {
			allowed, denied = append(allowed, "cat "+dir+"/"+name), append(denied, "echo >>"+dir+"/"+name)
		}
		for _, name := range []string{"stray", "prefix/token", "prefix/var/data/store", "conda/data/store", "home/.ssh/key", "home/.local/share/keyring"} {
			denied = append(denied, "cat "+dir+"/"+name)
		}
		attempts(t, s, mounts,
			append(allowed, "cat "+s.Path(moved)+"/lib/library", "mkdir a b && echo >a/file && ln a/file b/file"),
			append(denied, "cat "+s.Path(moved)+"/token", "cat "+s.Path(moved)+"/var/data/store", "mkdir "+dir+"/prefix/var/data/new"))
	})
}

func TestProcessCanUseTheSystemButNotChangeIt(t *testing.T) {
	from(t, landlocked, func(t *testing.T, l level) {
		allowed := []string{
			"getent hosts localhost", "cat /etc/passwd /proc/self/status /proc/meminfo /sys/devices/system/cpu/online",
			"head -c1 /dev/urandom >/dev/null", "echo | cat /dev/stdin", `f=$(mktemp -p /dev/shm) && echo >$f && rm $f`,
			"grep -q 'NoNewPrivs:.1' /proc/self/status", "grep -q 'CapPrm:.0*$' /proc/self/status",
		}
		if _, err := os.Stat("/etc/resolv.conf"); err == nil {
			allowed = append(allowed, "cat /etc/resolv.conf")
		}
		bundle := fmt.Sprint("/proc/", os.Getpid())
		attempts(t, at(t, l, Config{}), nil, allowed, []string{
			// These open a file for writing, and write nothing.
			": >>/etc/passwd", ": >>/usr/bin/env", ": >>/proc/sys/kernel/hostname",
			"cat /etc/shadow", "ls /var/log", "ls /home", "cat " + bundle + "/environ", "ls " + bundle + "/root/", "ls " + bundle + "/cwd/",
		})
	})
}

func TestProcessCannotLeaveItsOwnRoot(t *testing.T) {
	s := at(t, namespaced, Config{})
	for _, program := range []string{"umount", "unshare"} {
		testkit.Need(t, program)
	}
	other := start(t, s, script(t, s, "echo >/dev/shm/other; echo >/tmp/other; echo ready; read _ <&3"))
	other.expect("ready")
	denied := []string{
		"umount /tmp", "unshare --user true", "mkdir /new", "ls /../../var/log", "ls /dev/shm/other", "ls /tmp/other",
		"ls /proc/1/cwd/", "ls /proc/1/task/*/cwd/.", fmt.Sprint("ls /proc/", other.PID(), "/root/"),
	}
	if !strings.Contains(s.String(), "list other processes") {
		denied = append(denied, "grep 'echo [r]eady' /proc/*/cmdline")
	}
	attempts(t, s, nil, []string{"test $PPID -le 1"}, denied) // A fork's keeper is outside, and so has no id.
}

func TestProcessSeesWhatIsWrittenOrSharedLater(t *testing.T) {
	from(t, plain, func(t *testing.T, l level) {
		s := at(t, l, Config{})
		originals := write(t, filepath.Join(t.TempDir(), `odd,:\ name`), "tree/inner/file", "lone")
		spec := script(t, s, "read _ <&3; cat written tree/inner/file lone")
		if !s.OwnRoot() {
			spec.Mounts = append(spec.Mounts, Mount{From: originals})
		}
		p, own := start(t, s, spec), spec.Mounts[0].From
		write(t, own, "written")
		testkit.Must(t, errors.Join(p.Share(originals+"/tree", own+"/tree"), p.Share(originals+"/lone", own+"/lone")))
		if p.Share(originals+"/tree", own+"/written") == nil {
			t.Error("a share covered a file")
		}
		testkit.Same(t, "output", p.finish(), "written\ntree/inner/file\nlone\n")
	})
}

func TestProcessChangesOnlyItsOwnCopyOfAShare(t *testing.T) {
	s := at(t, namespaced, Config{})
	originals := write(t, t.TempDir(), "tree/changed", "tree/removed/file", "lone")
	share := func(text string, overlays bool) *running {
		spec := script(t, s, "read _ <&3; exec 2>/dev/null; "+text+"; cat tree/changed tree/new tree/removed/file lone; exit 5")
		p, own := start(t, s, spec), spec.Mounts[0].From
		if !overlays { // There is then no place for the writable layer.
			testkit.Must(t, os.Rename(spec.Private, filepath.Join(t.TempDir(), "moved")))
		}
		testkit.Must(t, errors.Join(p.Share(originals+"/tree", own+"/tree"), p.Share(originals+"/lone", own+"/lone")))
		return p
	}
	const changes, untouched = "echo mine >tree/changed; echo new >tree/new; rm -r tree/removed; echo mine >lone", "tree/changed\ntree/removed/file\nlone\n"
	writer, withoutOverlay, reader := share(changes, true), share(changes, false), share("true", true)
	testkit.Same(t, "the writer's", writer.finish(), "mine\nnew\nlone\n")
	testkit.Same(t, "without an overlay", withoutOverlay.finish(), untouched)
	testkit.Same(t, "the reader's", reader.finish(), untouched)
	testkit.Same(t, "the end", fmt.Sprint(<-reader.ended), "exit status 5")
	if err := reader.Share(originals, reader.mounts[0].From+"/late"); !errors.Is(err, os.ErrProcessDone) {
		t.Errorf("sharing with a process that has ended: %v", err)
	}
}

func TestProcessReachesAMountThroughAnotherUsersDirectory(t *testing.T) {
	from(t, landlocked, func(t *testing.T, l level) {
		s, home := at(t, l, Config{}), write(t, t.TempDir(), "program", "private")
		_ = os.Chown(home, ordinaryUser, ordinaryUser) // Only root can. For others, their own directory has to do.
		testkit.Must(t, os.Chmod(home, 0o700))
		attempts(t, s, []Mount{{From: home + "/program"}}, []string{"cat " + home + "/program"}, []string{"cat " + home + "/private"})
	})
}

func BenchmarkShare(b *testing.B) {
	s, original := at(b, namespaced, Config{}), write(b, b.TempDir(), "file")
	spec := script(b, s, "exec sleep 600")
	p, err := s.Start(spec)
	testkit.Must(b, err)
	for i := 0; b.Loop(); i++ {
		testkit.Must(b, p.Share(original, fmt.Sprint(spec.Mounts[0].From, "/", i)))
	}
	p.Kill()
	_ = p.Wait()
}
