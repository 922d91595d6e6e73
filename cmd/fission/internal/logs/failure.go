package logs

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/internal/wire"
)

const (
	// maxShown is how many lines explain a failure.
	maxShown = 100
	// leastOthers is how many of those may lack the call's id, though its own lines could fill the room.
	leastOthers = 25
	// settling is how long no more lines must have come, for a call's log to be taken as whole.
	settling = 400 * time.Millisecond
	// readTimeout keeps a log store that hangs from holding up the call's own error.
	readTimeout = 5 * time.Second
)

// Failure is a call that has failed.
type Failure struct {
	RequestID string
	Began     time.Time
	// Patience is how long the first of its lines may take to reach the store.
	Patience time.Duration
}

// Explain returns the call's lines under a heading, or nothing if it has none.
func (f Failure) Explain(ctx context.Context, call *command.Call) string {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readTimeout)
	defer cancel()
	var lines []wire.LogLine
	began := time.Now()
	for wait := f.Patience; time.Since(began) < wait; time.Sleep(settling / 8) {
		latest, err := f.lines(ctx, call)
		if err != nil && lines == nil {
			return fmt.Sprintf("Its log cannot be read: %v", err)
		} else if err != nil {
			break
		}
		if len(latest) > 0 && len(latest) >= len(lines) && !slices.Equal(latest, lines) { // A busy function never stops printing, so there is a limit.
			lines, wait = latest, min(time.Since(began), f.Patience)+settling
		}
	}
	if len(lines) == 0 {
		return ""
	}

	var text strings.Builder
	if slices.ContainsFunc(lines, func(line wire.LogLine) bool { return line.RequestID != "" }) {
		text.WriteString("The log of this call:\n")
	} else {
		text.WriteString("The function's log during this call:\n")
	}
	if len(lines) >= maxShown {
		fmt.Fprintf(&text, "  (for earlier lines: fission fn logs -n %s --name %s --recordcount 1000)\n", call.Namespace, output.OneLine(call.Name()))
	}
	var pieces joiner
	p := newPrinter()
	for _, line := range append(pieces.join(lines), pieces.rest()...) {
		fmt.Fprintf(&text, "  %s\n", p.text(line))
	}
	return text.String()
}

// lines are those with the call's id, and those of its time that have none: loading, a crash and
// some runtimes cannot tell which call they are for.
func (f Failure) lines(ctx context.Context, call *command.Call) (own []wire.LogLine, err error) {
	read := func(request wire.LogRequest, into *[]wire.LogLine) error {
		request.Namespace, request.Function, request.Last = call.Namespace, call.Name(), maxShown
		request.Within = time.Since(f.Began) + request.Within
		return readStored(ctx, call, &request, func(page []wire.LogLine) error {
			*into = append(*into, page...)
			return nil
		})
	}
	// A caller may use an id again. The margin is for clocks that differ.
	byID := wire.LogRequest{Within: 2 * time.Second}
	byID.RequestID = f.RequestID
	if err := read(byID, &own); err != nil {
		return nil, err
	}
	var byTime wire.LogRequest
	if len(own) > 0 {
		byTime.Instance = own[0].Instance
	}
	var others []wire.LogLine
	err = read(byTime, &others)
	others = slices.DeleteFunc(others, func(line wire.LogLine) bool { return line.RequestID != "" })
	others = last(others, max(maxShown-len(own), leastOthers))
	own = append(last(own, maxShown-len(others)), others...)
	slices.SortStableFunc(own, func(a, b wire.LogLine) int { return a.Time.Compare(b.Time) })
	return own, err
}

func last(lines []wire.LogLine, count int) []wire.LogLine { return lines[max(0, len(lines)-count):] }
