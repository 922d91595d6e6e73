package logs

import (
	"context"
	"errors"
	"testing"
	"time"

	"example.com/fission-bundle/internal/logs/logdb"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
)

func TestBadQueriesAreRefused(t *testing.T) {
	r := newRig(t, sqliteAt(newPath(t)))
	for range 2 {
		for _, c := range []struct {
			query wire.LogQuery
			words string
		}{
			{wire.LogQuery{LogFilter: wire.LogFilter{Function: "f"}}, "one function"},
			{wire.LogQuery{LogFilter: wire.LogFilter{FunctionUID: "f", Contains: "\xff"}}, "UTF-8"},
			{wire.LogQuery{LogFilter: of("f"), Last: -1}, "negative"},
			{wire.LogQuery{LogFilter: of("f"), Cursor: "!"}, "cursor"},
			{wire.LogQuery{LogFilter: of("f"), Cursor: cursor{Version: cursorVersion + 1}.String()}, "cursor"},
			{wire.LogQuery{LogFilter: of("f"), Cursor: cursor{Version: cursorVersion, Head: -1}.String()}, "cursor"},
		} {
			_, err := r.Read(t.Context(), c.query)
			wantStatus(t, err, 400, c.words)
		}
		r.apart()
	}
}

func TestAWaitEndsWithItsCallerOrTheStore(t *testing.T) {
	r := newRig(t, sqliteAt(newPath(t)))
	stopping := make(chan struct{})
	r.store.Stopping = stopping
	query := wire.LogQuery{LogFilter: of("f"), Wait: time.Hour}
	query.Cursor = r.page(query).Cursor

	brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := r.Read(brief, query); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a read whose caller left gives: %v", err)
	}
	close(stopping)
	bounded, cancel := context.WithTimeout(t.Context(), maxWait/2)
	defer cancel()
	_, err := r.Read(bounded, query)
	testkit.Must(t, err)
	testkit.Same(t, "the readers that still wait", len(r.store.waiters), 0)
}

// aging puts the clock forward by more than the retention at the end of each page.
type aging struct {
	logdb.DB
	rig *rig
}

func (a aging) Removal(ctx context.Context, filter wire.LogFilter) (logdb.Removal, error) {
	a.rig.ahead.Add(int64(2 * a.rig.limits.Age))
	return a.DB.Removal(ctx, filter)
}

func TestWaitingLongerThanLinesAreKeptIsNotFallingBehind(t *testing.T) {
	r := newRig(t, sqliteAt(newPath(t)))
	query := wire.LogQuery{LogFilter: of("f"), Wait: time.Millisecond}
	query.Cursor = r.page(query).Cursor
	r.store.DB = aging{r.store.DB, r}
	testkit.Same(t, "the lines", messages(r.page(query).Lines), nil)
}

func TestAStorageRoleThatIsGoneIsA503(t *testing.T) {
	r := newRig(t, sqliteAt(newPath(t)))
	server := r.apart()
	r.stop()
	wantStatus(t, r.Append(t.Context(), r.numbered("f", 0, 1, 1)), 503, "is stopping")
	server.Close()
	_, err := r.Read(t.Context(), wire.LogQuery{LogFilter: of("f")})
	wantStatus(t, err, 503, "the storage role, which has the logs, does not answer")
	testkit.Same(t, "its health", r.Check(t.Context()).Healthy, false)
}

func TestAClockThatGoesBackLosesNoLine(t *testing.T) {
	r := newRig(t, sqliteAt(newPath(t)))
	r.append(r.line("f", "a", "before"))
	cursor := r.page(wire.LogQuery{LogFilter: of("f")}).Cursor
	r.ahead.Store(int64(-time.Hour))
	r.restart()
	r.append(r.line("f", "a", "after"))
	testkit.Same(t, "the lines", messages(r.drain(of("f"), cursor)), []string{"after"})
}
