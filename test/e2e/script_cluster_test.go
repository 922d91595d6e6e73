//go:build cluster

package e2e

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/test/internal/cluster"
)

// TestScriptsOnACluster runs the files of TestScripts one at a time, on one release of the chart.
// Here "bundle start" takes no flags. It gives the script a kubeconfig of its own, which is all that
// fission has to go by, and sets $PLAIN_IMAGE to a small HTTP server. There is one more command:
//
//	objects FILE   creates Kubernetes objects until the script ends, with variables expanded
func TestScriptsOnACluster(t *testing.T) {
	platform, err := cluster.Install(bin)
	testkit.Must(t, err)
	defer func() { testkit.Must(t, platform.Uninstall()) }()
	testkit.Must(t, platform.Wipe())
	internal, stop, err := platform.Forward("router-internal", 8881)
	testkit.Must(t, err)
	defer stop()

	r := release{platform, internal}
	params := scripts(t, true)
	params.Cmds["need"] = func(*testscript.TestScript, bool, []string) {} // The images have it all.
	params.Cmds["bundle"] = r.bundleCommand
	params.Cmds["objects"] = r.objectsCommand
	testscript.RunT(inTurn{t}, params)
}

type release struct {
	*cluster.Platform
	internal string
}

func (r release) bundleCommand(ts *testscript.TestScript, _ bool, args []string) {
	if len(args) != 1 || args[0] != "start" {
		ts.Fatalf("a cluster has only a plain 'bundle start'; put the rest behind [!cluster]")
	}
	afterScript(ts, r.Wipe)
	kubeconfig, err := r.Kubectl("config", "view", "--minify", "--flatten")
	ts.Check(err)
	ts.Check(os.WriteFile(ts.Getenv("KUBECONFIG"), []byte(kubeconfig), 0o600))
	ts.Setenv("HOME", os.Getenv("HOME")) // For the kubeconfig's credential plugin, if it has one.
	ts.Check(ts.Exec("kubectl", "config", "set-context", "--current", "--namespace", "default"))
	ts.Setenv("PLAIN_IMAGE", r.Image("plain-env"))
	setConnection(ts, r.Client, r.internal, r.RoleToken)
}

func (r release) objectsCommand(ts *testscript.TestScript, _ bool, args []string) {
	file := ts.MkAbs(args[0] + ".expanded")
	ts.Check(os.WriteFile(file, []byte(os.Expand(ts.ReadFile(args[0]), ts.Getenv)), 0o600))
	kubectl := func(args ...string) error {
		_, err := r.Kubectl(append(args, "--namespace=", "-f", file)...)
		return err
	}
	afterScript(ts, func() error { return kubectl("delete", "--ignore-not-found") })
	ts.Check(kubectl("apply"))
}

func afterScript(ts *testscript.TestScript, cleanUp func() error) {
	t := ts.Value(scriptKey{}).(*script).t
	ts.Defer(func() {
		if err := cleanUp(); err != nil {
			t.Errorf("after the script: %v", err)
		}
	})
}

// inTurn keeps testscript from running scripts in parallel.
type inTurn struct{ *testing.T }

func (inTurn) Parallel()     {}
func (inTurn) Verbose() bool { return testing.Verbose() }

func (t inTurn) Run(name string, run func(testscript.T)) {
	t.T.Run(name, func(t *testing.T) { run(inTurn{t}) })
}
