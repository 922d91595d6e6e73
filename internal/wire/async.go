package wire

import (
	"bytes"
	"net/http"
	"time"
	"unicode/utf8"
)

const (
	// HeaderInvocationID has the id of a call that has been queued.
	HeaderInvocationID = "X-Fission-Invocation-Id"
	// InvocationsPath is followed by /ID.
	InvocationsPath = "/v2/invocations"
	// DeadLettersPath lists them, and is followed by /ID and /ID/redrive.
	DeadLettersPath = "/v2/deadletters"
	// MaxLetterPage is the most dead letters in one reply.
	MaxLetterPage = 1000
)

// A queued request comes back to the router with the headers that the router gave it.
const (
	// ReplayMark before the namespace, below InvokePath, has the router believe those headers. It is
	// in the path because the sender of a message chooses headers.
	ReplayMark = "queued:"
	// HeaderReplayTarget then has the path and query, byte for byte.
	HeaderReplayTarget = "X-Fission-Replay-Target"
)

// Accepted is the body of a 202.
type Accepted struct {
	ID string `json:"invocationId"`
}

// CallState is how far a queued call has come.
type CallState string

// The states of a queued call.
const (
	CallQueued    CallState = "queued"
	CallRunning   CallState = "running"
	CallRetrying  CallState = "retrying"
	CallSucceeded CallState = "succeeded"
	CallFailed    CallState = "failed"
)

// Final reports whether only a redrive can change the state.
func (s CallState) Final() bool { return s == CallSucceeded || s == CallFailed }

// Why a call was given up.
const (
	ReasonAttemptsExhausted  = "attempts_exhausted"
	ReasonExpired            = "expired"
	ReasonFunctionNotFound   = "function_not_found"
	ReasonDestinationRefused = "destination_refused"
	ReasonChainTooLong       = "chain_too_long"
)

// Invocation is what has become of a queued call.
type Invocation struct {
	ID        string    `json:"invocationId"`
	Namespace string    `json:"namespace"`
	Function  string    `json:"function"`
	State     CallState `json:"state"`
	// Attempts counts those that the function has ended, well or badly.
	Attempts int `json:"attempts"`
	// Reason is set for a call that has failed.
	Reason        string    `json:"reason,omitempty"`
	Error         string    `json:"error,omitempty"`
	AcceptedAt    time.Time `json:"acceptedAt,omitzero"`
	UpdatedAt     time.Time `json:"updatedAt"`
	NextAttemptAt time.Time `json:"nextAttemptAt,omitzero"`
	// Reply is that of the last attempt, if it had one.
	Reply *Reply `json:"reply,omitempty"`
}

// Reply is a function's answer, or the router's in its place.
type Reply struct {
	Status int `json:"status"`
	Content
}

// Request is what a function was asked.
type Request struct {
	Method string `json:"method"`
	// Target is the path and query.
	Target string      `json:"target"`
	Header http.Header `json:"headers,omitempty"`
	Content
}

// Content is a body in JSON: as text if it is text, else in base64.
type Content struct {
	Type      string `json:"contentType,omitempty"`
	Text      string `json:"body,omitempty"`
	Binary    []byte `json:"bodyBase64,omitempty"`
	Truncated bool   `json:"truncated,omitempty"`
}

// NewContent keeps at most limit bytes of a body. In JSON they take at most twice that.
func NewContent(contentType string, body []byte, limit int) Content {
	content := Content{Type: contentType, Truncated: len(body) > limit}
	kept := body[:min(len(body), limit)]
	text := kept
	for i := 1; i < utf8.UTFMax && 0 < len(text) && len(text) < len(body) && !utf8.RuneStart(body[len(text)]); i++ {
		text = text[:len(text)-1]
	}
	if utf8.Valid(text) && !bytes.ContainsFunc(text, func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' }) {
		content.Text = string(text)
	} else {
		content.Binary = kept
	}
	return content
}

// Bytes is the body.
func (c Content) Bytes() []byte { return append([]byte(c.Text), c.Binary...) }

// DeadLetter is a call that has been given up.
type DeadLetter struct {
	Invocation
	// Origin is what made the call, such as "async" or "mqtrigger/NAME".
	Origin string `json:"origin"`
	// Topic is set for a result of the function's that could not be published there.
	Topic string `json:"topic,omitempty"`
	// Request is left out of lists.
	Request *Request `json:"request,omitempty"`
}

// DeadLetters is a page of them, the oldest first.
type DeadLetters struct {
	Items []DeadLetter `json:"items"`
	// Next, if there are more, is the "after" parameter that gets them.
	Next uint64 `json:"next,omitempty"`
}

// Purged says how many dead letters have been removed.
type Purged struct {
	Letters int `json:"purged"`
}
