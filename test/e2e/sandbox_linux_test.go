package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/test/internal/harness"
)

// asOrdinaryUser changes nothing unless the tests run as root.
func asOrdinaryUser(cmd *exec.Cmd) {
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 54321, Gid: 54321}}
	}
}

// withoutNamespaces runs a command in a user namespace of its own, in which no other may be made.
func withoutNamespaces(cmd *exec.Cmd) {
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-ec", `echo 0 >/proc/sys/user/max_user_namespaces; exec "$@"`, "sh"}, cmd.Args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}
}

// shells is a platform whose functions run the script that is posted to them.
type shells struct {
	*platform
	// home is the bundle's, and holds its data directory.
	home string
}

// startShells returns a platform with a sandbox of the given kind, a secret and a config map.
func startShells(t *testing.T, adapt func(*exec.Cmd), kind string, flags ...string) shells {
	t.Helper()
	home, err := os.MkdirTemp("", "fission-home-") // Another user cannot enter a test's own directory.
	testkit.Must(t, errors.Join(err, os.Chmod(home, 0o777), os.Chmod(bin, 0o755)))
	t.Cleanup(func() { testkit.Must(t, os.RemoveAll(home)) })
	s := shells{&platform{t: t}, home}
	s.write("shell", "#!/bin/sh\nsh 2>&1\nexit 0\n")
	s.write(".npmrc", "registry=http://registry.invalid/\n")
	s.write(".local/bin/greet", "#!/bin/sh\necho hello\n")
	s.platform = startBundleWith(t, func(cmd *exec.Cmd) {
		cmd.Env = append(cmd.Env, "HOME="+home, "PATH=/usr/bin:/bin:"+home+"/.local/bin", "HTTPS_PROXY=http://proxy.invalid")
		adapt(cmd)
	}, filepath.Join(home, "data"), flags...)
	if check := s.fission("check"); !strings.Contains(check, kind+": functions") {
		t.Log(check)
		testkit.Missing(t, "a kernel that allows "+kind)
	}
	s.fission("env", "create", "--name", "sh", "--image", "binary", "--builder", "binary", "--poolsize", "1")
	s.fission("secret", "create", "--name", "db", "--from-literal", "password=swordfish")
	s.fission("configmap", "create", "--name", "shop", "--from-literal", "currency=euro")
	return s
}

// write makes an executable file in the home directory, and returns its path.
func (s shells) write(name, text string) string {
	path := filepath.Join(s.home, name)
	testkit.Must(s.t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755)))
	return path
}

// create returns what the CLI printed.
func (s shells) create(name string, flags ...string) string {
	s.t.Helper()
	flags = append(flags, "--code", filepath.Join(s.home, "shell"))
	return s.fission(append([]string{"fn", "create", "--name", name, "--env", "sh", "--url", "/" + name, "--method", "POST", "--concurrency", "1"}, flags...)...)
}

func (s shells) post(function, script string) reply {
	return readReply(newClient().Post(s.Router+"/"+function, "text/plain", strings.NewReader(script)))
}

func (s shells) expect(function, script, want string) {
	s.t.Helper()
	if got := s.post(function, script); got.status != http.StatusOK || got.body != want {
		s.t.Errorf("%s: want %q, got %+v", script, want, got)
	}
}

// snooping is a script that prints what it can read of the platform's files and the bundle's variables,
// and of each file in the data directory. The test lists those, since the script must not be able to.
func (s shells) snooping() string {
	s.t.Helper()
	listed, err := harness.Run("find", s.dataDir, "-name", "*-token", "-o", "-name", "resources.db", "-o", "-name", "password", "-o", "-name", "private")
	if strings.Count(listed, "\n") < 5 {
		s.t.Fatalf("too little to look for (%v): %s", err, listed)
	}
	return fmt.Sprintf(`for file in %s %s/.npmrc /etc/shadow /secrets/default/db/password /tmp/private; do
		head -c1 $file >/dev/null 2>&1 && echo $file; done
		ls %s 2>/dev/null; grep -l 'BUNDLE_[O]NLY' /proc/*/environ /proc/%d/environ 2>/dev/null; true`,
		strings.ReplaceAll(listed, "\n", " "), s.home, s.dataDir, s.Process.Pid)
}

// keepsFunctionsApart has one function leave files about, and another function and a build look for them.
func (s shells) keepsFunctionsApart() {
	s.t.Helper()
	s.create("snoop")
	s.expect("owner", `echo mine >$TMPDIR/private; cp $TMPDIR/private $TMPDIR/../userfunc; greet`, "hello\n")
	s.expect("snoop", s.snooping(), "")

	source := s.write("source/build.sh", "echo begin; "+s.snooping()+`; echo "$HTTPS_PROXY"; cat ~/.npmrc; greet; echo end`)
	log := s.fission("pkg", "create", "--name", "built", "--env", "sh", "--src", source, "--src", filepath.Join(s.home, "shell"), "--wait")
	mustSay(s.t, log, "begin\nhttp://proxy.invalid\nregistry=http://registry.invalid/\nhello\nend\n")
}

func (s shells) stopsAtTheMemoryLimit() {
	s.t.Helper()
	s.create("greedy", "--maxmemory", "200")
	s.expect("greedy", "head -c 20M /dev/zero | tail | wc -c", "20971520\n")
	s.expect("owner", "echo kept >$TMPDIR/kept", "")
	if got := s.post("greedy", "head -c 1G /dev/zero | tail | wc -c"); got.status != http.StatusBadGateway {
		s.t.Errorf("the offender was not stopped: %+v", got)
	}
	testkit.Eventually(s.t, func() error {
		if described := s.fission("fn", "describe", "--name", "greedy"); !strings.Contains(described, "more than its 200Mi of memory") {
			return errors.New(described)
		}
		return nil
	})
	_, err := s.Fission("fn", "test", "--name", "greedy", "--method", "POST", "--body", "head -c 1G /dev/zero | tail")
	mustSay(s.t, fmt.Sprint(err), "more than its 200Mi of memory")
	s.expect("owner", "cat $TMPDIR/kept", "kept\n")
	s.expect("greedy", "echo again", "again\n")
}

func mustSay(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

const readConfiguration = "cat $FISSION_SECRETS_DIR/default/db/password $FISSION_CONFIGS_DIR/default/shop/currency"

func TestTheSandboxGivesCodeItsOwnRoot(t *testing.T) {
	t.Parallel()
	for name, adapt := range map[string]func(*exec.Cmd){"the tests' user": func(*exec.Cmd) {}, "an ordinary user": asOrdinaryUser} {
		t.Run(name, func(t *testing.T) {
			s := startShells(t, adapt, "namespaces")
			if said := s.create("owner", "--secret", "db", "--configmap", "shop") + s.Output(); strings.Contains(said, "sandbox") {
				t.Errorf("there is nothing to warn of: %s", said)
			}
			s.expect("owner", "cat /secrets/default/db/password /configs/default/shop/currency; "+readConfiguration, "swordfisheuroswordfisheuro")
			s.expect("owner", "echo $TMPDIR; ls /userfunc", "/tmp\ndeployarchive\n")
			s.keepsFunctionsApart()
			s.stopsAtTheMemoryLimit()
		})
	}
}

func TestTheFallbackSaysWhatIsMissing(t *testing.T) {
	t.Parallel()
	trial := exec.Command("/bin/true")
	if withoutNamespaces(trial); trial.Run() != nil {
		testkit.Missing(t, "a kernel that allows one user namespace, in which to refuse the rest")
	}
	s := startShells(t, withoutNamespaces, "Landlock", "--node", testkit.Need(t, "node"))
	const remedy = "sysctl user.max_user_namespaces"
	mustSay(t, s.fission("check"), "refuses user namespaces", remedy)
	testkit.Same(t, "warnings at start-up", strings.Count(s.Output(), remedy), 1)
	mustSay(t, s.create("owner", "--secret", "db", "--configmap", "shop"), "/secrets and /configs are missing", "$FISSION_SECRETS_DIR", remedy)
	mustSay(t, s.fission("fn", "describe", "--name", "owner"), "/secrets and /configs are missing")
	s.expect("owner", readConfiguration, "swordfisheuro")
	s.keepsFunctionsApart()
	s.stopsAtTheMemoryLimit()
	s.createEnvironment() // Node.js looks at files above its code.
	get(s.deploy("probe")).pid(t)

	if b, err := harness.StartWith(withoutNamespaces, bin, newDataDir(t), "--sandbox=required"); err == nil {
		t.Errorf("--sandbox=required took less (%v)", b.Stop())
	} else {
		mustSay(t, err.Error(), "exit status 1", "--sandbox=required, but this machine refuses user namespaces", remedy)
	}
}

func TestWithTheSandboxOffOnlyMemoryIsLimited(t *testing.T) {
	t.Parallel()
	s := startShells(t, asOrdinaryUser, "none", "--sandbox=off")
	mustSay(t, s.create("owner", "--secret", "db", "--configmap", "shop"), "/secrets and /configs are missing", "--sandbox=off")
	s.expect("owner", readConfiguration+"; echo >$TMPDIR/private; cp $TMPDIR/private $TMPDIR/../userfunc", "swordfisheuro")
	// The script that finds nothing in a sandbox finds it all here.
	mustSay(t, s.post("owner", s.snooping()).body, "/admin-token\n", "/password\n", "/tmp/private\n", "/.npmrc\n", fmt.Sprintf("/proc/%d/environ", s.Process.Pid))
	s.stopsAtTheMemoryLimit()
}
