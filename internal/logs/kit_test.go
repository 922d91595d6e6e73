package logs

import (
	"context"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/logs/influxtest"
	"example.com/fission-bundle/internal/logs/logdb"
	"example.com/fission-bundle/internal/logs/logdb/influx"
	"example.com/fission-bundle/internal/logs/logdb/sqlite"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
)

// database connects to one database, as often as its store is restarted.
type database func(logdb.Limits) logdb.DB

func sqliteAt(path string) database {
	return func(limits logdb.Limits) logdb.DB { return sqlite.New(path, limits, slog.New(slog.DiscardHandler)) }
}

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "logs", "logs.db") }

func influxAt(t testing.TB, config influx.Config) database {
	return func(limits logdb.Limits) logdb.DB {
		db, err := influx.New(config, limits)
		testkit.Must(t, err)
		return db
	}
}

func asAdmin(url string) influx.Config {
	return influx.Config{URL: url, Username: influxtest.Username, Password: influxtest.Password}
}

// rig is a Store with a clock that can be put forward. It is tidied only when a test says so.
type rig struct {
	Service
	t      testing.TB
	db     database
	limits logdb.Limits
	store  *Store
	ahead  atomic.Int64
	// last is the time of the last line that was made.
	last time.Time
}

func newRig(t testing.TB, db database) *rig {
	r := &rig{t: t, db: db, limits: logdb.Limits{Age: 24 * time.Hour, Size: 1 << 30}, last: time.Now().Add(-time.Minute).UTC()}
	r.restart()
	t.Cleanup(r.stop)
	return r
}

func (r *rig) restart() {
	r.stop()
	r.store = NewStore(Config{DB: r.db(r.limits), Limits: r.limits, Log: slog.New(slog.DiscardHandler)})
	r.store.now = func() time.Time { return time.Now().Add(time.Duration(r.ahead.Load())) }
	r.Service = r.store
}

func (r *rig) stop() {
	if r.store != nil {
		ended, cancel := context.WithCancel(context.Background())
		cancel()
		testkit.Must(r.t, r.store.Run(ended))
	}
}

// apart makes the rig call its store as another process would.
func (r *rig) apart() *httptest.Server {
	router := chi.NewRouter()
	Mount(router, r.store, r.store.Log)
	server := httptest.NewServer(router)
	r.t.Cleanup(server.Close)
	listener, err := rest.New(server.URL, "")
	testkit.Must(r.t, err)
	r.Service = NewClient(listener)
	return server
}

func of(function string) wire.LogFilter {
	return wire.LogFilter{FunctionUID: k8stypes.UID("uid-" + function)}
}

// line makes one that is later than all before it.
func (r *rig) line(function, instance, message string) wire.LogLine {
	r.last = r.last.Add(time.Microsecond)
	return wire.LogLine{Time: r.last, Namespace: "default", Function: function, FunctionUID: of(function).FunctionUID,
		Instance: instance, Stream: wire.Stdout, Message: message}
}

// numbered makes lines of a size, each with its own request id.
func (r *rig) numbered(function string, from, count, size int) (lines []wire.LogLine) {
	for i := from; i < from+count; i++ {
		line := r.line(function, "a", fmt.Sprintf("%-*d", size, i))
		line.RequestID = fmt.Sprint("request-", i)
		lines = append(lines, line)
	}
	return lines
}

func (r *rig) append(lines ...wire.LogLine) {
	r.t.Helper()
	testkit.Must(r.t, r.Append(r.t.Context(), lines))
}

func (r *rig) page(query wire.LogQuery) wire.LogPage {
	r.t.Helper()
	page, err := r.Read(r.t.Context(), query)
	testkit.Must(r.t, err)
	return page
}

// read returns the lines that were stored when it began.
func (r *rig) read(query wire.LogQuery) (lines []wire.LogLine) {
	r.t.Helper()
	for more := true; more; {
		page := r.page(query)
		lines, query.Cursor, more = append(lines, page.Lines...), page.Cursor, page.More
	}
	return lines
}

func (r *rig) all(filter wire.LogFilter) []wire.LogLine {
	r.t.Helper()
	return r.read(wire.LogQuery{LogFilter: filter})
}

// drain reads on from a cursor until there is no more.
func (r *rig) drain(filter wire.LogFilter, cursor string) (lines []wire.LogLine) {
	r.t.Helper()
	for {
		page := r.page(wire.LogQuery{LogFilter: filter, Cursor: cursor})
		if len(page.Lines) == 0 && !page.More {
			return lines
		}
		lines, cursor = append(lines, page.Lines...), page.Cursor
	}
}

func (r *rig) instances(filter wire.LogFilter) []string {
	r.t.Helper()
	names, err := r.Instances(r.t.Context(), filter)
	testkit.Must(r.t, err)
	return append([]string(nil), names...)
}

// awaitHealth outlasts the pause after a failure.
func (r *rig) awaitHealth() {
	r.t.Helper()
	testkit.Eventually(r.t, func() error {
		_, err := r.Read(r.t.Context(), wire.LogQuery{LogFilter: of("none")})
		return err
	})
}

// wantDown checks that every call is a 502 that has some words, and none of the secrets.
func (r *rig) wantDown(words string, secrets ...string) {
	r.t.Helper()
	ctx := r.t.Context()
	_, readErr := r.Read(ctx, wire.LogQuery{LogFilter: of("f")})
	_, instancesErr := r.Instances(ctx, of("f"))
	check := r.Check(ctx)
	texts := []string{check.Detail}
	for _, err := range []error{readErr, instancesErr, r.Append(ctx, []wire.LogLine{r.line("refused", "a", "x")})} {
		wantStatus(r.t, err, 502, words)
		texts = append(texts, err.Error())
	}
	if check.Healthy || !strings.Contains(check.Detail, words) {
		r.t.Errorf("the check is %+v", check)
	}
	for _, secret := range secrets {
		if text := strings.Join(texts, "\n"); strings.Contains(text, secret) {
			r.t.Errorf("the errors give away %q:\n%s", secret, text)
		}
	}
}

func wantStatus(t testing.TB, err error, status int32, words string) {
	t.Helper()
	if failure, ok := err.(apierrors.APIStatus); !ok || failure.Status().Code != status || !strings.Contains(err.Error(), words) {
		t.Fatalf("want a %d that says %q, got %v", status, words, err)
	}
}

func messages(lines []wire.LogLine) (texts []string) {
	for _, line := range lines {
		texts = append(texts, line.Message)
	}
	return texts
}
