package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

// These tests run the test program again, as on other machines.

const ordinaryUser = 54321

func mustPass(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	cmd.Env = append(cmd.Environ(), "GORACE=atexit_sleep_ms=0")
	if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "--- PASS") {
		t.Errorf("%v:\n%s", err, output)
	}
}

// inNamespace runs tests as the root of user and mount namespaces of their own, which a script prepares.
func inNamespace(t *testing.T, preparation, tests string) {
	t.Helper()
	at(t, namespaced, Config{})
	cmd := exec.Command("/bin/sh", "-ec", preparation+`; exec "$@"`, "sh", executable(t), "-test.v", "-test.run="+tests)
	cmd.Env = append(os.Environ(), "TMPDIR="+t.TempDir())
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}
	mustPass(t, cmd)
}

func mustContain(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) || strings.Contains(text, "\n") {
			t.Errorf("%q is not one line with %q", text, part)
		}
	}
}

// mustFallBack checks both modes on a machine that lacks namespaces.
func mustFallBack(t *testing.T, config Config, want level, says ...string) {
	t.Helper()
	s, err := New(t.Context(), config)
	testkit.Must(t, err)
	testkit.Same(t, "level", s.level, want)
	mustContain(t, s.String(), says...)
	testkit.Same(t, "output", run(t, s, script(t, s, "echo works")), "works\n")
	config.Mode = "required"
	if _, err = New(t.Context(), config); err == nil {
		t.Fatal("less than namespaces was accepted")
	}
	mustContain(t, err.Error(), append(says, "--sandbox=required", "--sandbox=auto")...)
}

func TestModes(t *testing.T) {
	at(t, namespaced, Config{})
	for mode, want := range map[string]string{"": "namespaces: ", "auto": "namespaces: ", "required": "namespaces: ", "off": "none: "} {
		s, err := New(t.Context(), Config{Mode: mode, Executable: executable(t)})
		testkit.Must(t, err)
		mustContain(t, s.String(), want)
		testkit.Same(t, mode+" has an own root", s.OwnRoot(), mode != "off")
	}
	mustFallBack(t, Config{}, plain, "path was not given")
	mustFallBack(t, Config{Executable: "/bin/false"}, plain, "did not answer")
}

func TestAsAnOrdinaryUser(t *testing.T) {
	dir, err := os.MkdirTemp("", "sandbox-test-")
	testkit.Must(t, err)
	defer func() { testkit.Must(t, os.RemoveAll(dir)) }()
	program, err := os.ReadFile(executable(t))
	copied := filepath.Join(dir, "test")
	testkit.Must(t, errors.Join(err, os.WriteFile(copied, program, 0o755), os.Chmod(copied, 0o755), os.Chmod(dir, 0o777)))
	cmd := exec.Command(copied, "-test.v", "-test.run=^TestModes")
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "TMPDIR="+dir)
	if os.Geteuid() == 0 { // Otherwise the rest have just run as one.
		cmd.Args[2] += "|^TestProcess|^TestMemory|^TestWhere|^TestFork"
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: ordinaryUser, Gid: ordinaryUser}}
	}
	mustPass(t, cmd)
}

func TestWhereNamespacesAreRefused(t *testing.T) {
	if os.Getenv("REFUSED") == "" {
		at(t, landlocked, Config{})
		inNamespace(t, "export REFUSED=1; echo 0 >/proc/sys/user/max_user_namespaces", t.Name()) // That limit is the new namespace's own.
		return
	}
	mustFallBack(t, Config{Executable: executable(t)}, landlocked, "refuses user namespaces", "sysctl user.max_user_namespaces")
}

// AppArmor allows the namespace and denies its mounts. So does Landlock, which a test can set up.
func TestWhereMountsAreDenied(t *testing.T) {
	if os.Getenv("DENIED") != "" {
		cause := "(mount /: operation not permitted)"
		if os.Geteuid() == 0 { // With no capabilities, root is refused the namespace itself, as in Docker.
			cause = "operation not permitted"
		}
		mustFallBack(t, Config{Executable: executable(t)}, landlocked, "refuses user namespaces", cause)
		return
	}
	at(t, namespaced, Config{})
	s := at(t, landlocked, Config{})
	spec := script(t, s, `DENIED=1 TMPDIR=$OWN exec "$0" -test.v -test.run=`+t.Name(), Mount{From: executable(t)}, Mount{From: "/proc", Writable: true})
	spec.Command = append(spec.Command, executable(t))
	mustContain(t, strings.ReplaceAll(run(t, s, spec), "\n", " "), "--- PASS")
}

// A container covers parts of /proc, and what it has mounted keeps its flags in a user namespace.
func TestWhereProcIsCoveredAndFlagsAreLocked(t *testing.T) {
	if os.Getenv("COVERED") == "" {
		testkit.Need(t, "mount")
		inNamespace(t, `export COVERED=1; mount --bind /dev/null /proc/version; mount -t tmpfs -o nosuid,nodev,noexec,noatime none "$TMPDIR"`,
			t.Name()+"|^TestProcess(Sees|Can)")
		return
	}
	mustContain(t, at(t, namespaced, Config{}).String(), "they can list other processes")
}

func TestRemedies(t *testing.T) {
	for want, settings := range map[string]map[string]string{
		"AppArmor profile":            {"/proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1"},
		"seccomp=unconfined":          {"/proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1", "/.dockerenv": ""},
		"unprivileged_userns_clone=1": {"/proc/sys/kernel/unprivileged_userns_clone": "0"},
		"allow fission-bundle":        {"/proc/sys/kernel/apparmor_restrict_unprivileged_userns": "0"},
	} {
		mustContain(t, remedyFor(syscall.EPERM, func(path string) (string, bool) {
			value, exists := settings[path]
			return value, exists
		}), want)
	}
}
