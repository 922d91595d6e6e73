package traffic

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/wire"
)

const (
	// settling is how long after its end a step has had its last batch.
	settling      = Interval/2 + 100*time.Millisecond
	sweepInterval = time.Minute
)

// scale is a length of step, and the longest window that it is used for.
type scale struct{ step, span time.Duration }

var scales = [...]scale{{2 * time.Second, 5 * time.Minute}, {10 * time.Second, 15 * time.Minute}, {30 * time.Second, wire.MaxTrafficWindow}}

// stepAt numbers steps from the Unix epoch.
func (sc scale) stepAt(t time.Time) uint32 { return uint32(t.Unix() / int64(sc.step/time.Second)) }

// History is the last hour of calls, summed over all routers.
type History struct {
	mu        sync.Mutex
	since     time.Time
	swept     time.Time
	functions map[k8stypes.UID]*record
	routers   map[string]receipt
}

// receipt is for a router's latest batch.
type receipt struct {
	serial uint64
	at     time.Time
}

// record is one function's calls at each scale. A step or a bucket with no call takes no room.
type record struct {
	name  k8stypes.NamespacedName
	cells [len(scales)][]cell // In the order of their steps.
}

type cell struct {
	step uint32
	Count
}

// NewHistory returns a history that begins now.
func NewHistory(now time.Time) *History {
	return &History{since: now, swept: now, functions: map[k8stypes.UID]*record{}, routers: map[string]receipt{}}
}

// Add counts a router's batch, and returns false if it has before. It skips the functions that have no name.
func (h *History) Add(now time.Time, router string, batch *Batch, nameOf func(k8stypes.UID) (k8stypes.NamespacedName, bool)) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if batch.Serial <= h.routers[router].serial {
		return false
	}
	h.routers[router] = receipt{batch.Serial, now}
	middle := now.Add(-batch.Age - Interval/2)
	if cut := now.Add(-batch.Age); cut.Before(h.since) { // Routers have kept count while there was no pool manager.
		h.since = middle
	}
	for uid, counts := range batch.Functions {
		name, exists := nameOf(uid)
		if !exists {
			continue
		}
		if h.functions[uid] == nil {
			h.functions[uid] = &record{name: name}
		}
		for i, sc := range scales {
			cells := &h.functions[uid].cells[i]
			for _, count := range counts {
				*cells = withCount(*cells, sc.stepAt(middle), count)
			}
		}
	}
	if now.Sub(h.swept) >= sweepInterval {
		h.sweep(now)
	}
	return true
}

func withCount(cells []cell, step uint32, count Count) []cell {
	i := len(cells)
	for ; i > 0 && cells[i-1].step >= step; i-- {
		if c := &cells[i-1]; c.step == step && c.Bucket == count.Bucket {
			c.Calls += count.Calls
			c.Errors += count.Errors
			return cells
		}
	}
	return slices.Insert(cells, i, cell{step, count})
}

// from returns the cells of a step and those after it.
func from(cells []cell, step uint32) []cell {
	i, _ := slices.BinarySearchFunc(cells, step, func(c cell, step uint32) int { return cmp.Compare(c.step, step) })
	return cells[i:]
}

// sweep drops what no window reaches.
func (h *History) sweep(now time.Time) {
	h.swept = now
	maps.DeleteFunc(h.routers, func(_ string, r receipt) bool { return now.Sub(r.at) > wire.MaxTrafficWindow })
	for uid, r := range h.functions {
		for i, sc := range scales {
			if kept := from(r.cells[i], sc.stepAt(now.Add(-settling-sc.span))); len(kept) < len(r.cells[i]) {
				r.cells[i] = append([]cell(nil), kept...)
			}
		}
		if len(r.cells[len(scales)-1]) == 0 {
			delete(h.functions, uid)
		}
	}
}

// Forget drops the calls of a function that has been deleted.
func (h *History) Forget(function k8stypes.UID) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.functions, function)
}

// Read answers a query. Its window is rounded up to whole steps.
func (h *History) Read(now time.Time, query wire.TrafficQuery) wire.Traffic {
	window := min(query.Window, wire.MaxTrafficWindow)
	level := slices.IndexFunc(scales[:], func(sc scale) bool { return window <= sc.span })
	sc := scales[level]
	steps := make([]sum, (window+sc.step-1)/sc.step)
	end := sc.stepAt(now.Add(-settling))
	first := end - uint32(len(steps))

	stepSeconds := int(sc.step / time.Second)
	traffic := wire.Traffic{Start: time.Unix(int64(first)*int64(stepSeconds), 0).UTC(), StepSeconds: stepSeconds, Functions: []wire.FunctionTraffic{}}
	var selected []*record
	selected, traffic.Since = h.selectRecords(query)
	var whole sum
	var cells []cell
	for _, r := range selected {
		h.mu.Lock() // For one function at a time, since the pool manager waits for Add.
		recent := from(r.cells[level], first)
		cells = append(cells[:0], recent[:len(recent)-len(from(recent, end))]...)
		h.mu.Unlock()
		if len(cells) == 0 {
			continue
		}
		var own sum
		calls := make([]uint64, len(steps))
		for _, c := range cells {
			calls[c.step-first] += uint64(c.Calls)
			steps[c.step-first].add(c.Count)
			own.add(c.Count)
			whole.add(c.Count)
		}
		traffic.Functions = append(traffic.Functions, wire.FunctionTraffic{Namespace: r.name.Namespace, Name: r.name.Name, Summary: own.point(), Calls: calls})
	}
	slices.SortFunc(traffic.Functions, func(a, b wire.FunctionTraffic) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	for i := range steps {
		traffic.Total = append(traffic.Total, steps[i].point())
	}
	traffic.Summary = whole.point()
	return traffic
}

func (h *History) selectRecords(query wire.TrafficQuery) (selected []*record, since time.Time) {
	passes := func(wanted, value string) bool { return wanted == "" || wanted == value }
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, r := range h.functions {
		if passes(query.Namespace, r.name.Namespace) && passes(query.Function, r.name.Name) {
			selected = append(selected, r)
		}
	}
	return selected, h.since.UTC()
}
