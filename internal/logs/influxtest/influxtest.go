// Package influxtest runs a real InfluxDB 1.x for tests: on the loopback interface, with
// authentication, and without usage reports.
package influxtest

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

// The administrator.
const (
	Username = "keeper"
	Password = "not-much-of-a-secret"
)

const config = `
reporting-enabled = false
bind-address = "127.0.0.1:0"
[meta]
dir = "meta"
[data]
dir = "data"
wal-dir = "wal"
query-log-enabled = false
[monitor]
store-enabled = false
[http]
bind-address = %q
auth-enabled = true
log-enabled = false
`

// Server is an InfluxDB that lasts as long as a test.
type Server struct {
	// Address is the host and port, and URL ends in /query, as Fission's does.
	Address, URL string
	// Dir has its files.
	Dir string

	t       testing.TB
	process *exec.Cmd
}

// Start returns a server without databases. Its settings, such as INFLUXDB_DATA_INDEX_VERSION=tsi1,
// last until it is stopped.
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	s := &Server{Address: "127.0.0.1:0", Dir: t.TempDir(), t: t}
	t.Cleanup(func() {
		if s.Stop(); t.Failed() {
			printed, _ := os.ReadFile(filepath.Join(s.Dir, "log")) // It may never have started.
			t.Logf("InfluxDB's log ends:\n%s", printed[max(0, len(printed)-2000):])
		}
	})
	s.Restart(settings...)
	s.Query(fmt.Sprintf("CREATE USER %s WITH PASSWORD '%s' WITH ALL PRIVILEGES", Username, Password))
	return s
}

// Env has the variables that point a storage role at the server.
func (s *Server) Env() []string {
	return []string{"INFLUXDB_URL=" + s.URL, "INFLUXDB_USERNAME=" + Username, "INFLUXDB_PASSWORD=" + Password}
}

// Stop kills the server, if it runs.
func (s *Server) Stop() {
	if s.process != nil {
		_ = s.process.Process.Kill() // It may have ended already.
		_ = s.process.Wait()         // It was killed.
		s.process = nil
	}
}

// Restart starts the server again, with the same address and files.
func (s *Server) Restart(settings ...string) {
	s.t.Helper()
	s.Stop()
	cmd := exec.Command(testkit.Need(s.t, "influxd"), "run", "-config", "config")
	testkit.Must(s.t, os.WriteFile(filepath.Join(s.Dir, "config"), fmt.Appendf(nil, config, s.Address), 0o600))
	log, err := os.Create(filepath.Join(s.Dir, "log"))
	testkit.Must(s.t, err)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.Dir, append([]string{"HOME=" + s.Dir}, settings...), log, log
	testkit.Must(s.t, errors.Join(cmd.Start(), log.Close()))
	s.process = cmd

	listening := regexp.MustCompile(`"Listening on HTTP".* addr=(127\.0\.0\.1:\d+) `)
	testkit.Eventually(s.t, func() error {
		printed, err := os.ReadFile(log.Name())
		match := listening.FindSubmatch(printed)
		if match == nil {
			return errors.Join(err, errors.New("InfluxDB is not listening"))
		}
		s.Address, s.URL = string(match[1]), "http://"+string(match[1])+"/query"
		return nil
	})
}

// Query runs InfluxQL as the administrator, in Fission's database, and returns the JSON.
func (s *Server) Query(text string) string {
	s.t.Helper()
	return s.post("/query", url.Values{"q": {text}}, "")
}

// Write stores points, given in the line protocol, in Fission's database.
func (s *Server) Write(points string) {
	s.t.Helper()
	s.post("/write", url.Values{}, points)
}

func (s *Server) post(path string, query url.Values, body string) string {
	s.t.Helper()
	query.Set("db", "fissionFunctionLog")
	address := url.URL{Scheme: "http", User: url.UserPassword(Username, Password), Host: s.Address, Path: path, RawQuery: query.Encode()}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	reply, err := client.Post(address.String(), "text/plain", strings.NewReader(body))
	testkit.Must(s.t, err)
	defer reply.Body.Close()
	answer, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode >= http.StatusMultipleChoices || strings.Contains(string(answer), `"error":`) {
		s.t.Fatalf("InfluxDB answers %v with %s: %s (%v)", query, reply.Status, answer, err)
	}
	return string(answer)
}
