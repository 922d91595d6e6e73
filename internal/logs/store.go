package logs

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/logs/logdb"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/wire"
)

// CheckName is the name of the log store's wire.Check.
const CheckName = "logs"

const (
	// reopenPause is how long callers get the error of a failed Open, so that they do not queue to repeat it.
	reopenPause = 250 * time.Millisecond
	// checkTimeout keeps a database that hangs from holding up the platform's other checks.
	checkTimeout = 4 * time.Second
)

// Config is what a Store needs.
type Config struct {
	DB     logdb.DB
	Limits logdb.Limits
	// Stopping, when it is closed, ends the reads that wait.
	Stopping <-chan struct{}
	// Metrics may be nil.
	Metrics prometheus.Registerer
	Log     *slog.Logger
}

// Store is the Service of the process that has the database. It opens that when it is first
// needed, and again after a failure.
type Store struct {
	Config
	metrics     metrics
	refusedOnce sync.Once
	// The size of a page, and the clock, are variables for tests.
	pageLines, pageBytes int
	now                  func() time.Time

	// writer is a lock that is granted in the order of asking. It is held to open or change the
	// database, and guards the next two.
	writer chan struct{}
	// newest has the time of the last line of sources that have written lately.
	newest map[logdb.Source]int64
	// number is the last that was given to a line, whether or not that was stored.
	number int64

	// mu guards the rest.
	mu           sync.Mutex
	state        logdb.State
	open, closed bool
	// openErr is from the last Open, which ended at openedAt. writeErr is from the last write: a
	// database on a full disk opens and reads well.
	openErr, writeErr error
	openedAt          time.Time
	warned            bool
	size              int64
	waiters           map[chan struct{}]wire.LogFilter
}

// NewStore does not touch the database yet.
func NewStore(config Config) *Store {
	return &Store{
		Config: config, metrics: newMetrics(config.Metrics), pageLines: 1000, pageBytes: 1 << 20, now: time.Now,
		writer: make(chan struct{}, 1), newest: map[logdb.Source]int64{}, waiters: map[chan struct{}]wire.LogFilter{},
	}
}

// Run removes old lines until ctx ends, and then closes the database. No failure of that ends it.
func (s *Store) Run(ctx context.Context) error {
	tick := time.NewTicker(min(max(s.Limits.Age/10, time.Second), time.Minute))
	defer tick.Stop()
	for ctx.Err() == nil {
		s.tidy(ctx)
		select {
		case <-tick.C:
		case <-ctx.Done():
		}
	}
	s.writer <- struct{}{}
	defer func() { <-s.writer }()
	s.mu.Lock()
	s.open, s.closed = false, true
	s.mu.Unlock()
	if err := s.DB.Close(); err != nil {
		s.Log.Warn("cannot close the log database", "error", err)
	}
	return nil
}

func (s *Store) tidy(ctx context.Context) {
	err := s.asWriter(ctx, func() error {
		clear(s.newest)
		return s.trim(ctx)
	})
	for more := true; more && err == nil; {
		err = s.asWriter(ctx, func() (err error) {
			more, err = s.DB.Expire(ctx, logdb.Nanos(s.horizon()))
			return err
		})
	}
}

func (s *Store) trim(ctx context.Context) error {
	size, removed, err := s.DB.Trim(ctx)
	s.metrics.removed.Add(float64(removed))
	if err == nil {
		s.metrics.size.Set(float64(size))
		s.mu.Lock()
		s.size = size
		s.mu.Unlock()
	}
	return err
}

// horizon is the time up to which lines have expired, whether or not the database still has them.
func (s *Store) horizon() time.Time { return s.now().Add(-s.Limits.Age) }

// asWriter runs work alone, with the database open. Its error is one for clients.
func (s *Store) asWriter(ctx context.Context, work func() error) error {
	select {
	case s.writer <- struct{}{}:
		defer func() { <-s.writer }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := s.reopen(ctx); err != nil {
		return err
	}
	return s.failed(ctx, work())
}

func (s *Store) reopen(ctx context.Context) error {
	s.mu.Lock()
	open, closed, openErr, openedAt := s.open, s.closed, s.openErr, s.openedAt
	s.mu.Unlock()
	switch {
	case open:
		return nil
	case closed:
		return errStopping()
	case openErr != nil && time.Since(openedAt) < reopenPause:
		return s.forClients(openErr)
	}
	state, err := s.DB.Open(ctx)
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	clear(s.newest)
	s.number = max(s.number, state.Head)

	s.mu.Lock()
	s.open, s.openErr, s.openedAt = err == nil, err, time.Now()
	if err == nil {
		if state != s.state { // The write that failed has arrived after all, or this is a new database.
			s.wake(func(wire.LogFilter) bool { return true })
		}
		s.state = state
		s.recovered()
	}
	s.mu.Unlock()
	return s.failed(ctx, err)
}

// current returns the state of the database, once that is open.
func (s *Store) current(ctx context.Context) (logdb.State, error) {
	s.mu.Lock()
	state, open := s.state, s.open
	s.mu.Unlock()
	if open {
		return state, nil
	}
	err := s.asWriter(ctx, func() error {
		s.mu.Lock()
		defer s.mu.Unlock()
		state = s.state
		return nil
	})
	return state, err
}

// failed takes note of an error of the database, and returns what a client may see of it.
func (s *Store) failed(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))) {
		return ctx.Err()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errStopping()
	}
	if !s.warned {
		s.Log.Warn("the log database has failed; functions still run", "database", s.DB.Kind(), "error", err)
	}
	s.open, s.warned = false, true
	return s.forClients(err)
}

// recovered needs mu.
func (s *Store) recovered() {
	if s.warned && s.writeErr == nil {
		s.Log.Info("the log database works again")
		s.warned = false
	}
}

func (s *Store) forClients(err error) error {
	reason := "the storage role's log says why"
	if known, ok := errors.AsType[*logdb.Error](err); ok {
		reason = known.Reason
	}
	return store.Errorf(http.StatusBadGateway, metav1.StatusReasonServiceUnavailable, "the log database (%s) is down: %s", s.DB.Kind(), reason)
}

func errStopping() error { return httpapi.Unavailablef("the storage role is stopping") }

// Check implements Reader.
func (s *Store) Check(ctx context.Context) wire.Check {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	_, err := s.current(ctx)
	if err == nil { // Any query shows whether it answers.
		_, err = s.DB.Removal(ctx, wire.LogFilter{FunctionUID: "none"})
		err = s.failed(ctx, err)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = s.forClients(&logdb.Error{Reason: "it does not answer", Cause: err})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil && s.writeErr != nil {
		err = fmt.Errorf("the last lines could not be stored: %w", s.forClients(s.writeErr))
	}
	if err != nil {
		return wire.Check{Name: CheckName, Detail: err.Error()}
	}
	return wire.Check{Name: CheckName, Healthy: true,
		Detail: fmt.Sprintf("%s, %d%% of %s used", s.DB.Kind(), int(100*float64(s.size)/float64(s.Limits.Size)), depot.FormatSize(s.Limits.Size))}
}
