package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/test/internal/collector"
	"example.com/fission-bundle/test/internal/harness"
)

// build makes a package that is too large to be a literal, and deletes it.
func (w *witnessed) build() {
	source := filepath.Join(w.t.TempDir(), "build.sh")
	testkit.Must(w.t, os.WriteFile(source, []byte("#!/bin/sh\nmkdir -p $DEPLOY_PKG; head -c 300000 /dev/urandom > $DEPLOY_PKG/data\n"), 0o700))
	w.run("env create --name sh --image binary --builder binary --buildcmd ./build.sh --poolsize 1")
	w.fission("pkg", "create", "--name", "large", "--env", "sh", "--src", source, "--wait")
	w.run("pkg delete --name large")
}

// deleteAll leaves only the topics.
func (w *witnessed) deleteAll() {
	w.run("timer delete --name often", "mqt delete --name orders", "mqt delete --name replies", "watch delete --name maps", "route delete --name later")
	for _, name := range witnesses() {
		w.fission("fn", "delete", "--name", name)
	}
	w.run("env delete --name node --force", "env delete --name sh --force")
}

func TestANormalLifeLogsNothingAndItsOutputIsJSON(t *testing.T) {
	t.Parallel()
	spans := collector.Start(t)
	w := startWitnessed(t, spans.Environ("http/protobuf"), "--log-format", "json", "--archive-grace", "1s")
	w.build()
	w.run("fn update --name told --fntimeout 30", "mqt update --name orders --maxretries 3")
	w.awaitSample(`fission_storage_operations_total{operation="remove"} 1`)
	w.deleteAll()
	testkit.Must(t, w.Stop())

	var serving bool
	var echoed []string
	for line := range strings.Lines(w.Output()) {
		var record struct{ Msg, From, Function string }
		switch err := json.Unmarshal([]byte(line), &record); {
		case err != nil:
			t.Errorf("not JSON: %s", line)
		case record.From == "function":
			echoed = append(echoed, record.Function+" "+record.Msg)
		case serving:
			t.Errorf("all is well, and yet: %s", line)
		default:
			serving = record.Msg == "serving"
		}
	}
	if !slices.Contains(echoed, "default/told called") || len(spans.Spans()) == 0 {
		t.Errorf("there are %d spans, and the functions printed %q", len(spans.Spans()), echoed)
	}
}

func TestAFatalErrorIsJSONToo(t *testing.T) {
	t.Parallel()
	for _, mistake := range []string{"--log-level=loud", "--no-such-flag"} {
		output, _ := exec.Command(filepath.Join(bin, "fission-bundle"), "--log-format", "json", "--data-dir", newDataDir(t), mistake).CombinedOutput()
		var record struct{ Level, Error string }
		flag, _, _ := strings.Cut(mistake[1:], "=")
		if err := json.Unmarshal(output, &record); err != nil || record.Level != "ERROR" || !strings.Contains(record.Error, flag) {
			t.Errorf("%s gives: %s", mistake, output)
		}
	}
}

func TestTheCLILinksNoTelemetry(t *testing.T) {
	t.Parallel()
	packages, err := harness.Run("go", "list", "-deps", "example.com/fission-bundle/cmd/fission")
	testkit.Must(t, err)
	for _, library := range []string{"go.opentelemetry.io/", "github.com/prometheus/", "google.golang.org/grpc"} {
		if strings.Contains(packages, library) {
			t.Errorf("every command pays for %s at its start", library)
		}
	}
}
