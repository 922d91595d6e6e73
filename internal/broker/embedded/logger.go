package embedded

import (
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"syscall"
)

// logger passes on what is wrong. It is also the only way to hear that the server cannot start, or cannot write.
type logger struct {
	log          *slog.Logger
	fatal        atomic.Pointer[string]
	failedWrites chan string
}

func newLogger(log *slog.Logger) *logger {
	return &logger{log: log, failedWrites: make(chan string, 1)}
}

func (l *logger) Fatalf(format string, args ...any) {
	l.fatal.CompareAndSwap(nil, new(fmt.Sprintf(format, args...)))
	l.Errorf(format, args...)
}

func (l *logger) Errorf(format string, args ...any) {
	l.log.Error("broker: " + l.inspect(format, args))
}

func (l *logger) Warnf(format string, args ...any) {
	// After a kill, every stream's index is behind its messages, and is made again from them.
	if message := l.inspect(format, args); strings.Contains(message, "Stream state outdated") || strings.HasSuffix(message, "prior state file") {
		l.log.Debug("broker: " + message)
	} else {
		l.log.Warn("broker: " + message)
	}
}

func (*logger) Noticef(string, ...any) {}
func (*logger) Debugf(string, ...any)  {}
func (*logger) Tracef(string, ...any)  {}

// inspect returns a message, having noted if it is of a write that failed.
func (l *logger) inspect(format string, args []any) string {
	message := fmt.Sprintf(format, args...)
	lower := strings.ToLower(message)
	if strings.Contains(lower, "critical write error") || strings.Contains(lower, syscall.ENOSPC.Error()) || strings.Contains(lower, syscall.EDQUOT.Error()) {
		cause, _, _ := strings.Cut(message[strings.LastIndex(message, ":")+1:], " (") // JetStream's code may follow.
		select {
		case l.failedWrites <- strings.TrimSpace(cause):
		default:
		}
	}
	return message
}
