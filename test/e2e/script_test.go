package e2e

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/test/internal/harness"
)

// TestScripts runs each file in testdata on this machine. TestScriptsOnACluster runs the same files
// on Kubernetes, where the condition [cluster] holds. Those in its folders standalone and cluster are
// for one setting alone. Beside testscript's own commands, a script has:
//
//	need PROGRAM|flask                 skips the script if a runtime lacks that; fails it in CI
//	bundle start [FLAGS]               sets $ROUTER, $ROUTER_ADDR, $APISERVER, $INTERNAL, $TOKEN and $ROLE_TOKEN
//	bundle stop | kill | log           SIGTERM, SIGKILL, or its output so far on stdout
//	standalone start | stop            the same, on this machine in either setting
//	[!] http [OPTIONS] METHOD TARGET   calls the router, or a URL; ! expects a status of 400 or more
//	[!] api [OPTIONS] METHOD TARGET    the same for the apiserver, with the token
//	[!] eventually REGEXP PROGRAM...   repeats a program until its stdout matches, or no longer does
//	zip unix|dos|cut OUT NAME=FILE...  makes a zip with modes, without, or cut off; FILE may be ->TARGET or BULK
//
// The body of a reply is on stdout; its status line and headers are on stderr. The options are
// -H 'Name: value', -d BODY and -f FILE. $EXAMPLES is the examples directory.
func TestScripts(t *testing.T) { testscript.Run(t, scripts(t, false)) }

// scripts returns what the two settings share, with the commands need and bundle for this machine.
func scripts(t *testing.T, onCluster bool) testscript.Params {
	examples, err := filepath.Abs("../../examples")
	testkit.Must(t, err)
	shared, _ := filepath.Glob("testdata/*.txtar") // Only a bad pattern fails.
	own, _ := filepath.Glob("testdata/standalone/*.txtar")
	if onCluster {
		own, _ = filepath.Glob("testdata/cluster/*.txtar")
	}
	return testscript.Params{
		Files:               append(shared, own...),
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			private := filepath.Join(env.WorkDir, ".platform")
			env.Setenv("PATH", bin+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("FISSION_DATA_DIR", filepath.Join(private, "data"))
			env.Setenv("KUBECONFIG", filepath.Join(private, "kubeconfig")) // Never the developer's.
			env.Setenv("EXAMPLES", examples)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Values[scriptKey{}] = &script{t: env.T().(testing.TB)}
			return os.Mkdir(private, 0o700)
		},
		Condition: func(name string) (bool, error) {
			if name != "cluster" {
				return false, errors.New("there is no such condition")
			}
			return onCluster, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"need":       needCommand,
			"bundle":     bundleCommand,
			"standalone": bundleCommand,
			"eventually": eventuallyCommand,
			"zip":        zipCommand,
			"http":       func(ts *testscript.TestScript, neg bool, args []string) { call(ts, neg, "ROUTER", args) },
			"api": func(ts *testscript.TestScript, neg bool, args []string) {
				call(ts, neg, "APISERVER", append([]string{"-H", "Authorization: Bearer " + ts.Getenv("TOKEN")}, args...))
			},
		},
	}
}

type scriptKey struct{}

type script struct {
	t      testing.TB
	bundle *harness.Bundle
}

func needCommand(ts *testscript.TestScript, _ bool, args []string) {
	t := ts.Value(scriptKey{}).(*script).t
	for _, what := range args {
		if what != "flask" {
			testkit.Need(t, what)
		} else if exec.Command(testkit.Need(t, "python3"), "-c", "import flask").Run() != nil {
			testkit.Missing(t, "Flask for python3")
		}
	}
}

func bundleCommand(ts *testscript.TestScript, _ bool, args []string) {
	s := ts.Value(scriptKey{}).(*script)
	switch args[0] {
	case "start":
		b, err := harness.Start(bin, ts.Getenv("FISSION_DATA_DIR"), args[1:]...)
		ts.Check(err)
		s.bundle = b
		ts.Defer(func() {
			if err := b.Stop(); err != nil {
				s.t.Error(err)
			}
		})
		roleToken, err := datadir.Dir(ts.Getenv("FISSION_DATA_DIR")).RoleToken()
		ts.Check(err)
		setConnection(ts, b.Client, b.Internal, roleToken)
	case "stop":
		ts.Check(s.bundle.Stop())
	case "kill":
		s.bundle.Kill()
	case "log":
		fmt.Fprint(ts.Stdout(), s.bundle.Output())
	default:
		ts.Fatalf("usage: bundle start|stop|kill|log")
	}
}

func setConnection(ts *testscript.TestScript, platform harness.Client, internal, roleToken string) {
	for name, value := range map[string]string{
		"ROUTER": platform.Router, "ROUTER_ADDR": strings.TrimPrefix(platform.Router, "http://"),
		"APISERVER": platform.APIServer, "INTERNAL": internal, "TOKEN": platform.Token, "ROLE_TOKEN": roleToken,
	} {
		ts.Setenv(name, value)
	}
}

func eventuallyCommand(ts *testscript.TestScript, neg bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		if ts.Exec(args[1], args[2:]...) == nil && pattern.MatchString(ts.ReadFile("stdout")) != neg {
			return
		}
		if time.Now().After(deadline) {
			ts.Fatalf("gave up waiting")
		}
	}
}

func call(ts *testscript.TestScript, neg bool, baseVariable string, args []string) {
	header, body := http.Header{}, ""
	options := flag.NewFlagSet("http", flag.ContinueOnError)
	options.StringVar(&body, "d", "", "")
	options.Func("f", "", func(file string) error { body = ts.ReadFile(file); return nil })
	options.Func("H", "", func(line string) error {
		name, value, _ := strings.Cut(line, ":")
		header.Set(name, strings.TrimSpace(value))
		return nil
	})
	ts.Check(options.Parse(args))
	base, target := ts.Getenv(baseVariable), options.Arg(1)
	if !strings.HasPrefix(target, "/") {
		base = ""
	}
	request, err := http.NewRequest(options.Arg(0), base+target, strings.NewReader(body))
	ts.Check(err)
	request.Header, request.Host = header, header.Get("Host")
	reply, err := (&http.Transport{DisableKeepAlives: true, DisableCompression: true}).RoundTrip(request)
	ts.Check(err)
	defer reply.Body.Close()

	var head []string
	for name, values := range reply.Header {
		head = append(head, name+": "+strings.Join(values, ", "))
	}
	slices.Sort(head)
	fmt.Fprintf(ts.Stderr(), "%s\n%s\n", reply.Status, strings.Join(head, "\n"))
	_, err = io.Copy(ts.Stdout(), reply.Body)
	ts.Check(err)
	if failed := reply.StatusCode >= http.StatusBadRequest; failed != neg {
		ts.Fatalf("unexpected status %s", reply.Status)
	}
}
