package logs

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"example.com/fission-bundle/internal/logs/influxtest"
	"example.com/fission-bundle/internal/logs/logdb"
	"example.com/fission-bundle/internal/logs/logdb/influx"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
)

func relayTo(server *influxtest.Server) http.Handler {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: server.Address})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A reply that begins at once would close the request's body under the proxy.
		if body, err := io.ReadAll(r.Body); err == nil {
			r.Body = io.NopCloser(bytes.NewReader(body))
			proxy.ServeHTTP(w, r)
		}
	})
}

func TestInfluxDBMayBeDownAtTheStartOrLater(t *testing.T) {
	t.Parallel()
	server := influxtest.Start(t)
	server.Stop()
	r := newRig(t, influxAt(t, asAdmin(server.URL)))
	r.apart()
	const down = "the log database (InfluxDB) is down: it does not answer"
	r.wantDown(down, "127.0.0.1", influxtest.Password)

	server.Restart()
	r.awaitHealth()
	lines := r.numbered("f", 0, 3, 1)
	r.append(lines[0])
	cursor := r.page(wire.LogQuery{LogFilter: of("f")}).Cursor
	server.Stop()
	wantStatus(t, r.Append(t.Context(), lines[1:2]), 502, down)
	r.wantDown(down, "127.0.0.1", influxtest.Password)

	server.Restart()
	r.awaitHealth()
	r.append(lines[1:]...)
	testkit.Same(t, "the lines that follow", r.drain(of("f"), cursor), lines[1:])
	testkit.Same(t, "its health", r.Check(t.Context()).Healthy, true)

	server.Query("DROP DATABASE fissionFunctionLog")
	wantStatus(t, r.Append(t.Context(), []wire.LogLine{r.line("f", "a", "anew")}), 502, "has been dropped")
	testkit.Same(t, "the lines after a drop", messages(r.drain(of("f"), cursor)), []string{"the log store has been replaced; lines may be missing here", "anew"})
}

// A write is several requests. Each in turn is lost, or its reply is; and the store may restart then.
func TestAWriteToInfluxDBMayBeCutOffAnywhere(t *testing.T) {
	t.Parallel()
	var countdown atomic.Int32
	var arrives atomic.Bool
	relay := relayTo(influxtest.Start(t))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/write" || countdown.Add(-1) != 0 {
			relay.ServeHTTP(w, r)
			return
		}
		if arrives.Load() {
			relay.ServeHTTP(httptest.NewRecorder(), r)
		}
		w.WriteHeader(http.StatusGatewayTimeout)
	}))
	defer front.Close()
	r := newRig(t, influxAt(t, asAdmin(front.URL)))
	for i := range 12 {
		function := fmt.Sprint("f", i)
		cursor := r.page(wire.LogQuery{LogFilter: of(function)}).Cursor
		lines := r.numbered(function, 0, 2, 1)
		lines[0].Time = lines[0].Time.Add(-2 * time.Hour)
		arrives.Store(i&1 != 0)
		countdown.Store(int32(1 + i/4))
		wantStatus(t, r.Append(t.Context(), lines), 502, "is down")
		if i&2 != 0 {
			r.restart()
		}
		between := r.page(wire.LogQuery{LogFilter: of(function), Cursor: cursor})
		r.append(lines...)
		testkit.Same(t, function+", followed throughout", append(between.Lines, r.drain(of(function), between.Cursor)...), lines)
		testkit.Same(t, function+", followed afterwards", r.drain(of(function), cursor), lines)
		testkit.Same(t, function, r.all(of(function)), lines)
	}
}

func TestInfluxDBIsReachedAsConfigured(t *testing.T) {
	t.Parallel()
	server := influxtest.Start(t)
	server.Query("CREATE USER plain WITH PASSWORD 'p@ss:word'")
	secure := httptest.NewUnstartedServer(http.StripPrefix("/influx", relayTo(server)))
	secure.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, 0)
	secure.StartTLS()
	defer secure.Close()
	config := influx.Config{URL: secure.URL + "/influx/query", Username: "plain", Password: "wrong"}
	wantDown := func(words string) {
		newRig(t, influxAt(t, config)).wantDown(words, "127.0.0.1", config.Username, config.Password)
	}

	wantDown("its certificate is not trusted")
	config.CAFile = filepath.Join(t.TempDir(), "ca.pem")
	testkit.Must(t, os.WriteFile(config.CAFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}), 0o600))
	wantDown("it does not accept the user")
	config.Password = "p@ss:word"
	wantDown("its user lacks a privilege")
	config.URL = secure.URL
	wantDown("its URL does not lead to InfluxDB")

	// The operator's policy is shorter than the store's limit.
	server.Query("CREATE DATABASE fissionFunctionLog WITH DURATION 2h; GRANT ALL ON fissionFunctionLog TO plain")
	config.URL = secure.URL + "/influx/"
	r := newRig(t, influxAt(t, config))
	old := r.line("f", "a", "old")
	old.Time = old.Time.Add(-5 * time.Hour)
	r.append(old, r.line("f", "a", "new"))
	r.store.tidy(t.Context())
	testkit.Same(t, "the failure of tidying", r.store.warned, false)
	testkit.Same(t, "the lines", messages(r.all(of("f"))), []string{"new"})
}

func TestBadSettingsForInfluxDBAreRefused(t *testing.T) {
	for config, words := range map[influx.Config]string{
		{URL: "127.0.0.1:8086"}:                      "must look like",
		{URL: "http://me:secret@127.0.0.1:x"}:        "must look like",
		{URL: "http://me:secret@127.0.0.1"}:          "INFLUXDB_PASSWORD",
		{URL: "http://127.0.0.1/query?p=secret"}:     "INFLUXDB_PASSWORD",
		{URL: "https://127.0.0.1", CAFile: "absent"}: "--influxdb-ca-file",
	} {
		if _, err := influx.New(config, logdb.Limits{}); err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v gives: %v", config, err)
		}
	}
}

func TestInfluxDBHasFissionsNamesAndKeepsWhatIsNotOurs(t *testing.T) {
	t.Parallel()
	server := influxtest.Start(t)
	server.Query("CREATE DATABASE fissionFunctionLog")
	// Another writer may have made fields of what are tags to us.
	server.Write(`log,_seq=1,funcuid=uid-f,pod=old log="from Fission",container="c",funcname="f",namespace="default",stream="stdout"`)
	r := newRig(t, influxAt(t, asAdmin(server.URL)))
	line := r.line("f", "node-1", "hello")
	line.Container = "runtime"
	r.append(line)
	testkit.Same(t, "the lines", r.all(of("f")), []wire.LogLine{line})
	testkit.Same(t, "the lines by name", r.all(wire.LogFilter{Namespace: "default", Function: "f"}), []wire.LogLine{line})
	const query = `SELECT "container"::tag, "funcname"::tag, "funcuid"::tag, "log", "namespace"::tag, "pod"::tag, "stream"::tag FROM "log"`
	if got := server.Query(query); !strings.Contains(got, `"runtime","f","uid-f","hello","default","node-1","stdout"]`) {
		t.Errorf("the database has %s", got)
	}

	r.limits.Size = 1
	r.restart()
	r.store.tidy(t.Context())
	r.append(line)
	testkit.Same(t, "the lines with no room", messages(r.all(of("f"))), []string{"1 earlier lines were removed to keep the log store within its size limit"})

	r.limits.Size = 1 << 20
	r.restart()
	r.append(r.line("f", "node-1", "hello again"))
	r.ahead.Store(int64(2 * r.limits.Age))
	r.store.tidy(t.Context())
	if got := server.Query(query); !strings.Contains(got, "from Fission") || strings.Contains(got, "hello") {
		t.Errorf("after its lines have expired, the database has %s", got)
	}

	server.Write(`log_store format=2i,id="newer"`)
	before := server.Query("SELECT * FROM /.*/")
	r.restart()
	r.store.tidy(t.Context())
	r.wantDown("a newer fission-bundle wrote it")
	testkit.Same(t, "the points of a newer format", server.Query("SELECT * FROM /.*/"), before)
}

func TestAWriteThatInfluxDBRefusesIsNotSentForEver(t *testing.T) {
	t.Parallel()
	r := newRig(t, influxAt(t, asAdmin(influxtest.Start(t, "INFLUXDB_DATA_MAX_VALUES_PER_TAG=2").URL)))
	r.append(r.line("f", "a", "1"), r.line("f", "b", "2"))
	wantStatus(t, r.Append(t.Context(), []wire.LogLine{r.line("f", "c", "one instance too many")}), 502, "it refuses what it is sent")
	testkit.Same(t, "its health", r.Check(t.Context()).Healthy, false)
	testkit.Same(t, "the lines", messages(r.all(of("f"))), []string{"1", "2"})
	r.append(r.line("f", "a", "3"))
	testkit.Same(t, "its health afterwards", r.Check(t.Context()).Healthy, true)
}
