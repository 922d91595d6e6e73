package wire

import (
	"time"

	k8stypes "k8s.io/apimachinery/pkg/types"
)

// MaxLogLine is the most bytes of text in a LogLine. A longer line is kept in pieces.
const MaxLogLine = 16 << 10

// LogStream says who wrote a line.
type LogStream string

// The streams of an instance.
const (
	Stdout LogStream = "stdout"
	Stderr LogStream = "stderr"
	// PlatformStream is what the platform says about an instance, such as that lines were dropped.
	PlatformStream LogStream = "platform"
)

// LogLine is one line that a function has printed.
type LogLine struct {
	// Time rises strictly along each stream of an instance, so those three identify a line.
	Time        time.Time    `json:"time"`
	Namespace   string       `json:"namespace"`
	Function    string       `json:"function"`
	FunctionUID k8stypes.UID `json:"functionUid"`
	Instance    string       `json:"instance"`
	// Container is empty for a process.
	Container string    `json:"container,omitempty"`
	Stream    LogStream `json:"stream"`
	RequestID string    `json:"requestId,omitempty"`
	// Message is valid UTF-8, without the line's end.
	Message string `json:"message"`
	// Partial marks a piece of a long line. The next of its instance and stream continues it.
	Partial bool `json:"partial,omitempty"`
}

// LogFilter selects lines of one function: that with the UID, or if there is none, all that have
// had the namespace and name. Any other field selects all if it is zero.
type LogFilter struct {
	FunctionUID k8stypes.UID `json:"functionUid,omitempty"`
	Namespace   string       `json:"namespace,omitempty"`
	Function    string       `json:"function,omitempty"`
	Instance    string       `json:"instance,omitempty"`
	RequestID   string       `json:"requestId,omitempty"`
	// Contains is plain text, in which case matters.
	Contains string `json:"contains,omitempty"`
	// After excludes lines of that time, and earlier ones.
	After time.Time `json:"after,omitzero"`
}

// LogQuery asks for a page of lines. A reading begins with no cursor, and goes on with the same
// query and each page's cursor. It yields the lines that were stored when it began, in the order of
// their times, and then those stored since, as they arrived: each once, across restarts too.
type LogQuery struct {
	LogFilter
	// Last, unless it is 0, makes the reading begin that many lines before the end.
	Last   int    `json:"last,omitempty"`
	Cursor string `json:"cursor,omitempty"`
	// Wait is how long a query with a cursor may wait for a line, if there is none.
	Wait time.Duration `json:"wait,omitempty"`
}

// LogPage is the reply to a LogQuery.
type LogPage struct {
	Lines  []LogLine `json:"lines"`
	Cursor string    `json:"cursor"`
	// More is set while lines remain of those that were stored when the reading began.
	More bool `json:"more,omitempty"`
}
