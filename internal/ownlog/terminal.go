package ownlog

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/lmittmann/tint"
)

// terminal adds two things to tint: text of several lines is set below its record, and no control
// character gets through. Tint itself passes on escape sequences, and messages as they are.
type terminal struct {
	slog.Handler
	*screen
}

// screen is shared by a handler and those made from it.
type screen struct {
	to io.Writer

	mu sync.Mutex
	// record is where tint writes, so that a record and its further lines are one write.
	record bytes.Buffer
}

func newTerminal(to io.Writer, level slog.Level, color bool) terminal {
	s := &screen{to: to}
	return terminal{tint.NewTextHandler(&s.record, &tint.Options{Level: level, NoColor: !color, TimeFormat: time.TimeOnly, ReplaceAttr: defuse}), s}
}

func (t terminal) WithAttrs(attrs []slog.Attr) slog.Handler {
	return terminal{t.Handler.WithAttrs(attrs), t.screen}
}

func (t terminal) WithGroup(name string) slog.Handler {
	return terminal{t.Handler.WithGroup(printable(name)), t.screen}
}

func (t terminal) Handle(ctx context.Context, record slog.Record) error {
	var below strings.Builder
	message, rest, _ := strings.Cut(record.Message, "\n")
	indent(&below, "    ", rest)
	first := slog.NewRecord(record.Time, record.Level, message, record.PC)
	for attr := range record.Attrs {
		if text, is := textOf(attr.Value.Resolve()); is && strings.Contains(strings.TrimSpace(text), "\n") {
			indent(&below, "    ", attr.Key+":")
			indent(&below, "      ", text)
		} else {
			first.AddAttrs(attr)
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.record.Reset()
	if err := t.Handler.Handle(ctx, first); err != nil {
		return err
	}
	t.record.WriteString(below.String())
	_, err := t.to.Write(t.record.Bytes())
	return err
}

// indent also keeps a line of a user's from passing for a record.
func indent(to *strings.Builder, margin, text string) {
	for line := range strings.Lines(text) {
		to.WriteString(margin + printable(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")) + "\n")
	}
}

func defuse(_ []string, attr slog.Attr) slog.Attr {
	if text, is := textOf(attr.Value); is {
		attr.Value = slog.StringValue(printable(strings.TrimRight(text, "\n")))
	}
	attr.Key = printable(attr.Key)
	return attr
}

// textOf returns how a value is written, if that could be any text.
func textOf(value slog.Value) (text string, is bool) {
	if _, isLevel := value.Any().(slog.Level); isLevel || value.Kind() != slog.KindString && value.Kind() != slog.KindAny {
		return "", false
	}
	return value.String(), true
}

// printable spells out what a terminal would act on.
func printable(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return safe.String()
}
