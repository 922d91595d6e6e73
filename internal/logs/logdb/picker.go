package logdb

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"example.com/fission-bundle/internal/wire"
)

// Order is an order of lines. Those of one time are ordered by their numbers.
type Order int

// The orders.
const (
	OldestFirst Order = iota
	NewestFirst
	AsArrived
)

// Picked is a line that a Picker has kept.
type Picked struct {
	Source *Source
	Entry
}

// Picker makes a page: of the lines that it is offered, in any order, it keeps the first that
// qualify and fit. So a database only has to narrow the search, and all select and sort alike.
type Picker struct {
	Filter wire.LogFilter
	Order  Order
	// From is the position before the page, and Head the highest number that qualifies.
	From Position
	Head int64
	// A page has one line at least, whatever its size.
	MaxLines, MaxBytes int

	lines []*Picked
	bytes int
	// next is the first line that did not fit.
	next *Picked
}

// Nanos is the time as a database has it, or the nearest such.
func Nanos(t time.Time) int64 {
	return max(0, int64(t.Sub(time.Unix(0, 0))))
}

// Times gives the first and the last time that a line may have, to be kept. They close in as the page fills.
func (p *Picker) Times() (first, last int64) {
	first, last = min(Nanos(p.Filter.After), math.MaxInt64-1)+1, math.MaxInt64
	switch p.Order {
	case OldestFirst:
		first = max(first, p.From.Time)
		if p.next != nil {
			last = p.next.Time
		}
	case NewestFirst:
		last = p.From.Time
		if p.next != nil {
			first = p.next.Time
		}
	}
	return first, last
}

// Numbers is Times for numbers.
func (p *Picker) Numbers() (first, last int64) {
	switch {
	case p.Order != AsArrived:
		return 0, p.Head
	case p.next != nil:
		return p.From.Number + 1, p.next.Number
	}
	return p.From.Number + 1, p.Head
}

// Offer considers a line of the filter's function, which must not have been offered before.
func (p *Picker) Offer(source *Source, e Entry) {
	if e.Number > p.Head || p.compare(e.Position, p.From) <= 0 || (p.next != nil && p.compare(e.Position, p.next.Position) >= 0) || !p.selects(source, e) {
		return
	}
	// The text may be part of a much longer string.
	e.RequestID, e.Message = strings.Clone(e.RequestID), strings.Clone(e.Message)
	at, _ := slices.BinarySearchFunc(p.lines, e.Position, func(line *Picked, at Position) int { return p.compare(line.Position, at) })
	p.lines = slices.Insert(p.lines, at, &Picked{source, e})
	p.bytes += len(e.Message)
	for len(p.lines) > p.MaxLines || (p.bytes > p.MaxBytes && len(p.lines) > 1) {
		p.next, p.lines = p.lines[len(p.lines)-1], p.lines[:len(p.lines)-1]
		p.bytes -= len(p.next.Message)
	}
}

// Page returns the lines that were kept, in order, and whether others follow them.
func (p *Picker) Page() (lines []*Picked, more bool) { return p.lines, p.next != nil }

func (p *Picker) selects(source *Source, e Entry) bool {
	f := &p.Filter
	return (f.Instance == "" || f.Instance == source.Instance) && (f.RequestID == "" || f.RequestID == e.RequestID) &&
		strings.Contains(e.Message, f.Contains) && time.Unix(0, e.Time).After(f.After)
}

func (p *Picker) compare(a, b Position) int {
	switch p.Order {
	case AsArrived:
		return cmp.Compare(a.Number, b.Number)
	case NewestFirst:
		a, b = b, a
	}
	return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Number, b.Number))
}
