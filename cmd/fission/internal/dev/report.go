package dev

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/fission-bundle/cmd/fission/internal/output"
)

const (
	// logDelay is how long a runtime's own report of an error may take to come through the log.
	logDelay = 300 * time.Millisecond
	// mostRemembered bounds an echo's memory of a function that never stops printing.
	mostRemembered = 64 << 10
)

// An echo passes the function's log on, and remembers its end.
type echo struct {
	out    io.Writer
	mu     sync.Mutex
	recent []byte
}

func (e *echo) Write(text []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.recent = append(e.recent, text...)
	e.recent = e.recent[max(0, len(e.recent)-mostRemembered):]
	return e.out.Write(text)
}

func (e *echo) forget() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.recent = nil
}

func (e *echo) hasShown(lines []string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	recent := string(e.recent)
	return !slices.ContainsFunc(lines, func(line string) bool { return !strings.Contains(recent, strings.TrimSpace(line)) })
}

// report says why a save has not gone live. Of a stack trace that the log has just shown, it repeats one line.
func (s *session) report(ctx context.Context, err error) {
	cause := output.Printable(strings.TrimSpace(err.Error()))
	if before, after, found := strings.Cut(cause, "keeps serving: "); found && !strings.Contains(before, "\n") {
		cause = after // The last line says so.
	}
	if lines := strings.Split(cause, "\n"); len(lines) > 1 {
		for began := time.Now(); !s.log.hasShown(lines) && time.Since(began) < logDelay; {
			if !pause(ctx, pollPause(began)) {
				return
			}
		}
		if errorLines := regexp.MustCompile(`(?m)^[\w.]*(Error|Exception)\b.*`).FindAllString(cause, -1); errorLines != nil && s.log.hasShown(lines) {
			cause = errorLines[len(errorLines)-1]
		}
	}
	next := "Nothing is served until a save works."
	if s.hasServed {
		next = "The last code that worked is still served."
	}
	fmt.Fprintf(s.Err, "%s Not deployed: %s\n%s\n", clock(), cause, next)
}

func (s *session) sayf(format string, args ...any) {
	fmt.Fprintln(s.Out, output.OneLine(fmt.Sprintf(format, args...)))
}

func clock() string { return time.Now().Format(time.TimeOnly) }
