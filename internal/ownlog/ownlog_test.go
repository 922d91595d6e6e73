package ownlog

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"example.com/fission-bundle/internal/testkit"
)

func TestATerminalGetsLinesBelowTheirRecordAndNoControls(t *testing.T) {
	var screen strings.Builder
	log := New(&screen, Terminal, slog.LevelInfo).With("function", "default/\x1b[2J")
	log.Debug("unseen")
	log.Warn("it did\r not load", "error", errors.New("SyntaxError\n\tat main.js\x07"), "took", time.Second)
	_, shown, _ := strings.Cut(screen.String(), " ") // After the time.
	testkit.Same(t, "the record", shown, `WRN it did\r not load function=default/\x1b[2J took=1s
    error:
      SyntaxError
          at main.js\a
`)
}

func TestEveryLineOfAJSONLogAndOfItsEchoIsAnObject(t *testing.T) {
	var stream strings.Builder
	log := New(&stream, JSON, slog.LevelInfo)
	log.Info("two\nlines", "took", time.Second)
	fmt.Fprintln(Writer(log, slog.LevelWarn), "a library's")
	fmt.Fprint(onlyJSON{&stream}, "3 lines were dropped\n"+`{"msg":"the next"}`+"\n")
	fmt.Fprint(Echo(&stream, JSON), "[team/f] \"] {\xff\n[node-1] \n5 lines were dropped\n")

	var got []string
	for line := range strings.Lines(stream.String()) {
		var record map[string]string
		testkit.Must(t, json.Unmarshal([]byte(line), &record))
		delete(record, "time")
		got = append(got, fmt.Sprint(record))
	}
	testkit.Same(t, "the records", got, []string{
		"map[level:INFO msg:two\nlines took:1s]",
		"map[level:WARN msg:a library's]",
		"map[level:WARN msg:3 lines were dropped]",
		"map[msg:the next]",
		"map[from:function function:team/f level:INFO msg:\"] {\ufffd]",
		"map[from:function instance:node-1 level:INFO msg:]",
		"map[level:WARN msg:5 lines were dropped]",
	})
}
