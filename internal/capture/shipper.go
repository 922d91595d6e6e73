package capture

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/wire"
)

const (
	// defaultCapacity holds 100,000 lines of 200 bytes, with their request ids.
	defaultCapacity = 32 << 20
	// batchSize is the bytes that go in one call, and leastShare those of one source.
	batchSize, leastShare = 512 << 10, 4 << 10
	// gatherTime is how long a line waits for others to share its batch.
	gatherTime = 40 * time.Millisecond
	// callTimeout is for a store that has gone without a word.
	callTimeout           = 30 * time.Second
	firstRetry, lastRetry = 50 * time.Millisecond, 2 * time.Second
	// A shipper that is stopping sends all it can for flushTime, and then only each source's last
	// leastShare. It gives up after flushPatience without success.
	flushTime, flushPatience = 8 * time.Second, 3 * time.Second
)

// ShipperConfig says where a Shipper takes lines.
type ShipperConfig struct {
	// Append has the promises of the log store's, and does not keep the slice.
	Append func(context.Context, []wire.LogLine) error
	// WhyDropped completes a DroppedNote.
	WhyDropped string
	// Dropped, if it is set, is told of lines that will never be appended.
	Dropped func(count int)
	// Capacity is the most bytes that wait. With 0 it is 32 MiB.
	Capacity int
	Log      *slog.Logger
}

// Shipper takes lines from instances that must not wait, to somewhere that may be slow or away.
// When it is full, it drops the oldest lines of whoever has the most, and says so in their place.
type Shipper struct {
	ShipperConfig
	// arrived is signalled when a source begins to wait.
	arrived chan struct{}

	mu sync.Mutex
	// waiting are the sources with something to send, in the order of their turns.
	waiting []*Source
	size    int
	// noted is how many dropped lines the notes in the present batch stand for, and notes their number.
	noted, notes int
}

// NewShipper returns one that queues lines until it is run.
func NewShipper(config ShipperConfig) *Shipper {
	config.Capacity = cmp.Or(config.Capacity, defaultCapacity)
	if config.Dropped == nil {
		config.Dropped = func(int) {}
	}
	return &Shipper{ShipperConfig: config, arrived: make(chan struct{}, 1)}
}

// Source takes the lines of one instance, which have these fields in common. A nil Shipper gives a nil one.
func (s *Shipper) Source(shared wire.LogLine) *Source {
	if s == nil {
		return nil
	}
	return &Source{shipper: s, shared: shared}
}

func (s *Shipper) add(source *Source, e entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	source.queue = append(source.queue, e)
	source.size += e.size()
	s.size += e.size()
	if !source.waiting {
		source.waiting, s.waiting = true, append(s.waiting, source)
		select {
		case s.arrived <- struct{}{}:
		default:
		}
	}
	for s.size > s.Capacity {
		// Many at once, so that a flood does not search for each line.
		greediest := s.greediest()
		s.Dropped(greediest.drop(min(greediest.size/2, s.Capacity/64)))
	}
}

// greediest is the instance with the most bytes waiting, of the function with the most.
func (s *Shipper) greediest() *Source {
	functions := map[k8stypes.UID]int{}
	for _, source := range s.waiting {
		functions[source.shared.FunctionUID] += source.size
	}
	return slices.MaxFunc(s.waiting, func(a, b *Source) int {
		return cmp.Or(functions[a.shared.FunctionUID]-functions[b.shared.FunctionUID], a.size-b.size)
	})
}

// take returns the next batch, in which sources have equal shares, and says whether lines remain.
func (s *Shipper) take(batch []wire.LogLine) (_ []wire.LogLine, more bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.noted, s.notes = 0, 0
	for room := batchSize; room > 0 && len(s.waiting) > 0; {
		source, before := s.waiting[0], s.size
		batch = source.take(batch, max(room/len(s.waiting), leastShare))
		room -= before - s.size + entryOverhead
		s.waiting[0], s.waiting = nil, s.waiting[1:]
		if source.waiting = source.size > 0; source.waiting {
			s.waiting = append(s.waiting, source)
		}
	}
	return batch, len(s.waiting) > 0
}

// Run ships lines until ctx ends, and then those that remain.
func (s *Shipper) Run(ctx context.Context) error {
	flushing, done := context.WithCancel(context.WithoutCancel(ctx))
	defer done()
	defer context.AfterFunc(ctx, func() {
		if pause(flushing, flushTime); flushing.Err() == nil {
			s.shed()
		}
	})()
	for last := false; !last; {
		select {
		case <-s.arrived:
			pause(ctx, gatherTime)
		case <-ctx.Done():
		}
		last = ctx.Err() != nil
		var batch []wire.LogLine
		for more := true; more; {
			batch, more = s.take(batch[:0])
			// Whoever follows the log gets lines as they are stored, and two pipes are read in any order.
			slices.SortStableFunc(batch, func(a, b wire.LogLine) int { return a.Time.Compare(b.Time) })
			if err := s.send(ctx, flushing, batch); err != nil {
				s.abandon(len(batch), err)
				return nil
			}
		}
	}
	return nil
}

// send tries until it succeeds. It fails only once running has ended.
func (s *Shipper) send(running, flushing context.Context, batch []wire.LogLine) error {
	if len(batch) == 0 {
		return nil
	}
	patience, giveUp := context.WithCancel(flushing)
	defer giveUp()
	defer context.AfterFunc(running, func() {
		pause(patience, flushPatience)
		giveUp()
	})()
	for delay := firstRetry; ; delay = min(2*delay, lastRetry) {
		call, done := context.WithTimeout(patience, callTimeout)
		err := s.Append(call, batch)
		if done(); err == nil || patience.Err() != nil {
			return err
		}
		if delay == firstRetry {
			s.Log.Warn("cannot store what functions print; it waits in memory meanwhile", "error", err)
		}
		if running.Err() == nil {
			pause(running, delay)
		} else {
			pause(patience, firstRetry)
		}
	}
}

// shed drops all but the last words of each source.
func (s *Shipper) shed() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, source := range s.waiting {
		if source.size > leastShare {
			s.Dropped(source.drop(source.size - leastShare))
		}
	}
}

// abandon gives up the present batch and all that waits. Its warning stands in for their notes too.
func (s *Shipper) abandon(batchLines int, cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	count, earlier := batchLines-s.notes, s.noted
	for _, source := range s.waiting {
		count, earlier = count+len(source.queue), earlier+source.dropped
	}
	s.waiting = nil
	s.Dropped(count)
	s.Log.Warn("the last lines that functions printed are lost", "lines", earlier+count, "error", cause)
}

func pause(ctx context.Context, duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
}
