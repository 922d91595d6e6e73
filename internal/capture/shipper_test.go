package capture

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
)

// shipping is a running Shipper with a store that may be slow or away.
type shipping struct {
	*Shipper
	stop func()

	mu      sync.Mutex
	away    bool
	delay   time.Duration
	stored  []wire.LogLine
	dropped int
}

func startShipping(t *testing.T, capacity int, delay time.Duration) *shipping {
	s := &shipping{delay: delay}
	s.Shipper = NewShipper(ShipperConfig{
		Append: s.store, Capacity: capacity, WhyDropped: "of a test", Log: slog.New(slog.DiscardHandler),
		Dropped: func(count int) { s.dropped += count },
	})
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- s.Run(ctx) }()
	s.stop = func() {
		cancel()
		testkit.Must(t, <-ended)
	}
	return s
}

func (s *shipping) store(_ context.Context, lines []wire.LogLine) error {
	time.Sleep(s.delay)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.away {
		return errors.New("the store is away")
	}
	s.stored = append(s.stored, lines...)
	return nil
}

func (s *shipping) setAway(away bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.away = away
}

// printer returns a function that prints so many more numbered lines.
func (s *shipping) printer(function, instance string) func(count int) {
	source := s.Source(wire.LogLine{FunctionUID: k8stypes.UID(function), Instance: instance})
	var last wire.LogLine
	printed := 0
	return func(count int) {
		for range count {
			last = wire.LogLine{Time: After(last.Time, time.Now()), Stream: wire.Stdout, Message: fmt.Sprint(printed)}
			source.Add(last)
			printed++
		}
	}
}

// account checks that each gap in an instance's lines has a note of just its size.
func (s *shipping) account(t *testing.T, instance string, printed int) (dropped int) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	next := 0
	for _, line := range s.stored {
		var number int
		_, _ = fmt.Sscan(line.Message, &number) // A line without one fails the comparison.
		switch {
		case line.Instance != instance:
		case line.Stream == wire.PlatformStream:
			next, dropped = next+number, dropped+number
		case number != next:
			t.Fatalf("%s: line %d stands where %d should", instance, number, next)
		default:
			next++
		}
	}
	testkit.Same(t, instance+"'s lines, kept and reported", next, printed)
	return dropped
}

func TestLinesWaitForAStoreThatIsAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := startShipping(t, 0, 0)
		defer s.stop()
		say := s.printer("f", "steady")
		s.setAway(true)
		for range 10 {
			say(1000)
			time.Sleep(time.Minute)
		}
		s.setAway(false)
		time.Sleep(2 * lastRetry)
		testkit.Same(t, "dropped", s.account(t, "steady", 10_000), 0)
	})
}

func TestAFloodCostsOnlyItsOwnFunction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := startShipping(t, 100_000, time.Second)
		// Each instance of the flood has fewer lines waiting than the quiet one.
		quiet := s.printer("quiet", "quiet")
		var floods []func(int)
		for i := range 10 {
			floods = append(floods, s.printer("flood", fmt.Sprint("flood-", i)))
		}
		for range 20 {
			quiet(50)
			for _, flood := range floods {
				flood(500)
			}
			if s.Shipper.mu.Lock(); s.size > s.Capacity {
				t.Errorf("%d bytes are waiting", s.size)
			}
			s.Shipper.mu.Unlock()
			time.Sleep(300 * time.Millisecond)
		}
		s.stop()
		testkit.Same(t, "the quiet function's dropped lines", s.account(t, "quiet", 1000), 0)
		reported := 0
		for i := range floods {
			reported += s.account(t, fmt.Sprint("flood-", i), 10_000)
		}
		if reported == 0 || reported != s.dropped {
			t.Errorf("the log reports %d dropped lines, and the counter %d", reported, s.dropped)
		}
	})
}

func TestAStopWithASlowStoreKeepsTheLastWords(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := startShipping(t, 0, time.Second)
		s.printer("f", "busy")(100_000)
		began := time.Now()
		s.stop()
		if took := time.Since(began); took > flushTime+flushPatience || s.account(t, "busy", 100_000) == 0 {
			t.Errorf("it took %v, and dropped %d lines", took, s.dropped)
		}
		testkit.Same(t, "the last line", s.stored[len(s.stored)-1].Message, "99999")
	})
}

func TestAStopDoesNotWaitLongForAStoreThatIsAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := startShipping(t, 100_000, 0)
		var warnings strings.Builder
		s.Log = slog.New(slog.NewTextHandler(&warnings, nil))
		s.setAway(true)
		unheard := s.printer("f", "unheard")
		unheard(5000)
		time.Sleep(time.Second) // Some of the dropped lines then have a note in the batch, and others none yet.
		unheard(5000)
		began := time.Now()
		s.stop()
		testkit.Same(t, "time", time.Since(began), flushPatience)
		testkit.Same(t, "dropped", s.dropped, 10_000)
		if !strings.Contains(warnings.String(), " lines=10000 ") {
			t.Errorf("the warning does not count them all: %s", &warnings)
		}
	})
}

func TestEchoNamesEachLinesSource(t *testing.T) {
	var text strings.Builder
	echo := NewEcho(&text, slog.New(slog.DiscardHandler))
	echo.Source(wire.LogLine{Instance: "warm"}).Add(wire.LogLine{Time: noon(), Message: "starting"})
	echo.Source(wire.LogLine{Namespace: "shop", Function: "cart"}).Add(wire.LogLine{Time: noon().Add(1), Message: "ready"})
	stopped, stop := context.WithCancel(t.Context())
	stop()
	testkit.Must(t, echo.Run(stopped))
	testkit.Same(t, "echo", text.String(), "[warm] starting\n[shop/cart] ready\n")
}
