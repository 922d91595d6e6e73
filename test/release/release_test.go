// Package release installs the programs as docs/install.md says, and uses them with no checkout at hand.
package release

import (
	"debug/elf"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/surface"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/test/internal/harness"
)

const (
	version  = "v1.2.3"
	platform = runtime.GOOS + "/" + runtime.GOARCH
	archive  = "fission-bundle-" + version + "-" + runtime.GOOS + "-" + runtime.GOARCH
)

// shell runs a script in a directory, with none of the user's settings for git and tools/dist.sh.
func shell(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	output, err := harness.Run("bash", append([]string{"-euc",
		`unset VERSION DIST "${!GIT_@}"; export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1; cd "$0"; ` + script, dir}, args...)...)
	testkit.Must(t, err)
	return strings.TrimSpace(output)
}

// publish commits the checkout's files, as they are now, to a new repository. It returns its URL, and
// how the programs of that commit begin their version.
func publish(t *testing.T) (url, build string) {
	testkit.Need(t, "git")
	repository := t.TempDir()
	commit := shell(t, surface.Root(t), `
		git init --quiet --bare "$1"
		export GIT_DIR=$1 GIT_WORK_TREE=$PWD GIT_COMMITTER_DATE=2026-01-31T10:00:00+01:00
		git add --all
		git -c user.name=test -c user.email=test@localhost commit --quiet --message test
		git tag "$2"
		git rev-parse HEAD`, repository, version)
	return "file://" + repository, version + " (commit " + commit[:12] + ", 2026-01-31T09:00:00Z, "
}

// Both ways build with -trimpath and without cgo, so they share Go's cache with make build.
func TestInstalling(t *testing.T) {
	url, build := publish(t)

	t.Run("go install", func(t *testing.T) {
		bin := t.TempDir()
		shell(t, t.TempDir(), `
			git clone --quiet "$1" clone && cd clone
			GOBIN=$2 CGO_ENABLED=0 go install -trimpath -buildvcs=true . ./cmd/fission
			rm -rf "$PWD"`, url, bin)
		serveFunctions(t, bin, build)
	})

	t.Run("an archive", func(t *testing.T) {
		testkit.Need(t, "sha256sum")
		dist := func(umask string) string {
			out := t.TempDir()
			shell(t, t.TempDir(), `
				umask "$3"
				git clone --quiet "$1" clone && cd clone
				DIST=$2 PLATFORMS=$4 tools/dist.sh
				rm -rf "$PWD"`, url, out, umask, platform)
			return out
		}
		out := dist("022")
		testkit.Same(t, "the checked files", shell(t, out, "LC_ALL=C sha256sum --check SHA256SUMS"), "fission-bundle-1.2.3.tgz: OK\n"+archive+".tar.gz: OK")
		testkit.Same(t, "the checksums of a second build", shell(t, dist("077"), "cat SHA256SUMS"), shell(t, out, "cat SHA256SUMS"))

		shell(t, out, `tar -xzf "$1.tar.gz"`, archive)
		bin := filepath.Join(out, archive)
		serveFunctions(t, bin, build)
		if runtime.GOOS == "linux" { // Every program of macOS loads the system's library.
			checkStatic(t, bin)
			checkUnit(t, bin)
		}

		testkit.Need(t, "helm")
		contains(t, shell(t, out, "helm template fission fission-bundle-1.2.3.tgz --set image.registry=localhost"),
			"fission-bundle:"+version, "kind: CustomResourceDefinition")
	})
}

func serveFunctions(t *testing.T, bin, build string) {
	testkit.Need(t, "node")
	testkit.Need(t, "python3")
	home := t.TempDir()
	bundle, err := harness.StartWith(func(cmd *exec.Cmd) {
		cmd.Dir, cmd.Env = home, append(cmd.Env, "PIP_NO_INDEX=1") // These functions need no Flask.
	}, bin, filepath.Join(home, "data"))
	testkit.Must(t, err)
	defer func() { testkit.Must(t, bundle.Stop()) }()
	fission := func(args ...string) string {
		cmd := bundle.Command(args...)
		cmd.Dir = home
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("fission %q: %v\n%s", args, err, output)
		}
		return string(output)
	}

	contains(t, shell(t, home, `"$1/fission-bundle" --version`, bin), build, platform)
	contains(t, fission("version"), "client: "+build, "server: "+version+"\n")
	for language, code := range map[string]struct{ file, text string }{
		"node":   {"hello.js", `module.exports = async () => ({ status: 200, body: "from node" })`},
		"python": {"hello.py", "def main():\n    return 'from python'\n"},
	} {
		testkit.Must(t, os.WriteFile(filepath.Join(home, code.file), []byte(code.text), 0o600))
		fission("env", "create", "--name", language, "--image", language)
		fission("fn", "create", "--name", language, "--env", language, "--code", code.file, "--url", "/"+language)
		response, err := http.Get(bundle.Router + "/" + language)
		testkit.Must(t, err)
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		testkit.Must(t, err)
		testkit.Same(t, "the reply", response.Status+" "+string(body), "200 OK from "+language)
	}
}

func checkStatic(t *testing.T, bin string) {
	for _, name := range []string{"fission-bundle", "fission"} {
		program, err := elf.Open(filepath.Join(bin, name))
		testkit.Must(t, err)
		if program.Section(".interp") != nil {
			t.Errorf("%s is linked dynamically", name)
		}
		testkit.Must(t, program.Close())
	}
}

// checkUnit starts nothing. A setting that systemd does not know draws only a warning.
func checkUnit(t *testing.T, bin string) {
	testkit.Need(t, "systemd-analyze")
	complaints := shell(t, bin, `
		sed "s|/usr/local/bin|$PWD|" packaging/fission-bundle.service >fission-bundle.service
		systemd-analyze verify ./fission-bundle.service 2>&1`)
	if strings.Contains(complaints, "fission-bundle.service") {
		t.Error(complaints)
	}
}

func contains(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("got %.500q, want %q in it", text, phrase)
		}
	}
}
