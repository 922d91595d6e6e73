package e2e

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/logs/influxtest"
	"example.com/fission-bundle/internal/testkit"
)

func TestFunctionsOutlastInfluxDBAndItsPasswordStaysHidden(t *testing.T) {
	t.Parallel()
	db := influxtest.Start(t)
	db.Stop()
	p := startBundleWith(t, func(cmd *exec.Cmd) { cmd.Env = append(cmd.Env, db.Env()...) }, newDataDir(t))
	code := filepath.Join(t.TempDir(), "env.sh")
	testkit.Must(t, os.WriteFile(code, []byte("#!/bin/sh\necho \"called with $QUERY_STRING\" >&2\nenv\n"), 0o700))
	p.fission("env", "create", "--name", "sh", "--image", "binary", "--poolsize", "0")
	p.fission("fn", "create", "--name", "env", "--env", "sh", "--code", code, "--url", "/env")

	proxy, err := http.NewRequest(http.MethodPost, p.APIServer+"/proxy/influxdb?"+url.Values{"db": {"fissionFunctionLog"},
		"q": {`select * from "log" where "funcuid" = $funcuid group by "pod"`}, "params": {`{"funcuid": "none"}`}}.Encode(), nil)
	testkit.Must(t, err)
	proxy.Header.Set("Authorization", "Bearer "+p.Token)

	const down = "the log database (InfluxDB) is down: it does not answer"
	var want string
	for _, outage := range []string{"at-the-start", "later"} {
		called, relayed := get(p.Router+"/env?"+outage), readReply(newClient().Do(proxy))
		testkit.Same(t, "the call's status", called.status, http.StatusOK)
		testkit.Same(t, "the proxy's status", relayed.status, http.StatusBadGateway)
		_, logsErr := p.Fission("fn", "logs", "--name", "env")
		_, checkErr := p.Fission("check")
		for _, said := range []string{relayed.body, fmt.Sprint(logsErr), fmt.Sprint(checkErr)} {
			if !strings.Contains(said, down) || strings.Contains(said, db.Address) || strings.Contains(said, influxtest.Password) {
				t.Errorf("with the database down %s, a client is told: %s", outage, said)
			}
		}
		if strings.Contains(called.body, "INFLUXDB") {
			t.Errorf("a function is given the database's variables:\n%s", called.body)
		}

		db.Restart()
		want += "called with " + outage + "\n"
		testkit.Eventually(t, func() error {
			if got, err := p.Fission("fn", "logs", "--name", "env"); err != nil || got != want {
				return fmt.Errorf("the log is %q (%w)", got, err)
			}
			return nil
		})
		db.Stop()
	}
	testkit.Same(t, "whether the platform's log has the password", strings.Contains(p.Output(), influxtest.Password), false)
	files, err := fs.Glob(os.DirFS(p.dataDir), "logs/*.db")
	testkit.Must(t, err)
	testkit.Same(t, "SQLite's files", files, nil)
}
