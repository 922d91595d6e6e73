// Package ownlog writes the platform's own log, as against what functions print.
package ownlog

import (
	"bytes"
	"context"
	"io"
	"log/slog"

	"example.com/fission-bundle/internal/impatient"
)

// Format is the look of the lines.
type Format int

// The formats.
const (
	// Text is key=value.
	Text Format = iota
	// JSON is an object on each line.
	JSON
	// Terminal is for a person to read.
	Terminal
	// ColorTerminal is the same, in color.
	ColorTerminal
)

// New returns a log that drops lines rather than wait for a reader that has stopped.
func New(to io.Writer, format Format, level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	switch format {
	case JSON:
		options.ReplaceAttr = readableDurations
		return slog.New(slog.NewJSONHandler(impatient.Writer(onlyJSON{to}), options))
	case Terminal, ColorTerminal:
		return slog.New(newTerminal(impatient.Writer(to), level, format == ColorTerminal))
	default:
		return slog.New(slog.NewTextHandler(impatient.Writer(to), options))
	}
}

// readableDurations gives them a unit. They would be bare nanoseconds.
func readableDurations(_ []string, attr slog.Attr) slog.Attr {
	if attr.Value.Kind() == slog.KindDuration {
		return slog.String(attr.Key, attr.Value.String())
	}
	return attr
}

// onlyJSON makes a record of the impatient writer's notice of dropped lines.
type onlyJSON struct{ to io.Writer }

func (w onlyJSON) Write(text []byte) (int, error) {
	for line := range bytes.Lines(text) {
		if line[0] != '{' {
			slog.New(slog.NewJSONHandler(w.to, nil)).Warn(string(bytes.TrimSpace(line)))
		} else if _, err := w.to.Write(line); err != nil {
			return 0, err
		}
	}
	return len(text), nil
}

// Writer returns one for a library that takes no slog. Each write is a message at the level.
func Writer(log *slog.Logger, level slog.Level) io.Writer { return messages{log, level} }

type messages struct {
	log   *slog.Logger
	level slog.Level
}

func (m messages) Write(text []byte) (int, error) {
	m.log.Log(context.Background(), m.level, string(bytes.TrimSpace(text)))
	return len(text), nil
}
