// Package logdb is the seam between the log store and its database. The store is the only writer,
// and gives each line a number. Times are Unix nanoseconds.
package logdb

import (
	"context"
	"time"

	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/wire"
)

// DB is a database of lines. Open, Newest, Write, Trim and Expire are called one at a time, and the
// rest at any time.
type DB interface {
	// Kind names the product, and not its address.
	Kind() string
	// Open comes first, and again after any error. It creates what is missing.
	Open(ctx context.Context) (State, error)
	Close() error

	// Newest is the time of a source's last line, even if Trim has removed that, or 0.
	Newest(ctx context.Context, source Source) (int64, error)
	// Write stores the runs. After an error it may have stored the beginning of each, and the next
	// Open settles how much.
	Write(ctx context.Context, runs []Run) error
	// Trim removes lines until the rest are within the size limit: those that arrived first, of the
	// function that has most.
	Trim(ctx context.Context) (size, removed int64, err error)
	// Expire does a short share of the work of removing what is older than a time.
	Expire(ctx context.Context, before int64) (more bool, err error)

	// Scan offers the picker at least the lines that it would keep.
	Scan(ctx context.Context, picker *Picker) error
	// Instances ignores the filter's request id and text. It may name an instance twice.
	Instances(ctx context.Context, filter wire.LogFilter) ([]string, error)
	// Removal heeds only the filter's function.
	Removal(ctx context.Context, filter wire.LogFilter) (Removal, error)
}

// Limits bound what is kept.
type Limits struct {
	Age  time.Duration
	Size int64
}

// State is what a database holds when it is opened.
type State struct {
	// ID is made with the database, so that a cursor of another is known.
	ID string
	// Head is the highest number that a line has.
	Head int64
}

// Function is the owner of lines.
type Function struct {
	UID             k8stypes.UID
	Namespace, Name string
}

// In reports whether a filter selects the function.
func (f Function) In(filter wire.LogFilter) bool {
	if filter.FunctionUID != "" {
		return f.UID == filter.FunctionUID
	}
	return f.Namespace == filter.Namespace && f.Name == filter.Function
}

// Source is one stream of an instance.
type Source struct {
	Function
	Instance, Container string
	Stream              wire.LogStream
}

// SourceOf returns where a line came from.
func SourceOf(line *wire.LogLine) Source {
	return Source{Function{line.FunctionUID, line.Namespace, line.Function}, line.Instance, line.Container, line.Stream}
}

// Entry is a line without its source.
type Entry struct {
	Position
	RequestID, Message string
	Partial            bool
}

// Line joins an entry to its source.
func (s Source) Line(e Entry) wire.LogLine {
	return wire.LogLine{
		Time: time.Unix(0, e.Time).UTC(), Namespace: s.Namespace, Function: s.Name, FunctionUID: s.UID,
		Instance: s.Instance, Container: s.Container, Stream: s.Stream,
		RequestID: e.RequestID, Message: e.Message, Partial: e.Partial,
	}
}

// Position places a line in either order.
type Position struct {
	Time int64
	// Number rises as lines arrive, and is never behind the store's clock at that moment.
	Number int64
}

// Run is one or more lines of a source, with rising times and consecutive numbers.
type Run struct {
	Source
	Entries []Entry
}

// Removal sums up the lines that Trim has taken from a function.
type Removal struct {
	Function
	Lines int64
	// Latest has the highest time and the highest number among them.
	Latest Position
}

// Add counts in another removal.
func (r *Removal) Add(other Removal) {
	if other.Latest.Time > r.Latest.Time {
		r.Function, r.Latest.Time = other.Function, other.Latest.Time
	}
	r.Lines, r.Latest.Number = r.Lines+other.Lines, max(r.Latest.Number, other.Latest.Number)
}

// Error is a failure with a reason that clients may be told. Only the platform's log gets the cause.
type Error struct {
	Reason string
	Cause  error
}

func (e *Error) Error() string { return e.Reason + ": " + e.Cause.Error() }

func (e *Error) Unwrap() error { return e.Cause }
