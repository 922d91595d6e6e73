package logs

import (
	"testing"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
)

func piece(instance string, stream wire.LogStream, text string, partial bool) wire.LogLine {
	return wire.LogLine{Instance: instance, Stream: stream, Message: text, Partial: partial}
}

func TestPiecesJoinAcrossPagesAndOtherLines(t *testing.T) {
	page := []wire.LogLine{piece("a", wire.Stdout, "1", true), piece("a", wire.Stderr, "x", false), piece("b", wire.Stdout, "y", true)}
	var j joiner
	testkit.Same(t, "first page", j.join(page), page[1:2])
	testkit.Same(t, "second page", j.join([]wire.LogLine{piece("a", wire.Stdout, "2", true), piece("a", wire.Stdout, "3", false)}),
		[]wire.LogLine{piece("a", wire.Stdout, "123", false)})
	testkit.Same(t, "line with no end", j.rest(), page[2:])
	testkit.Same(t, "filtered pieces", (&joiner{apart: true}).join(page), page)
}

func TestPiecesDoNotJoinAcrossAGap(t *testing.T) {
	for _, instance := range []string{"a", ""} {
		page := []wire.LogLine{piece("a", wire.Stdout, "begun", true), piece(instance, wire.PlatformStream, "dropped", false), piece("a", wire.Stdout, "another", false)}
		testkit.Same(t, "lines", new(joiner).join(page), page)
	}
	page := []wire.LogLine{piece("a", wire.Stdout, "1", true), piece("b", wire.PlatformStream, "dropped", false), piece("a", wire.Stdout, "2", false)}
	testkit.Same(t, "lines around another's gap", new(joiner).join(page), []wire.LogLine{page[1], piece("a", wire.Stdout, "12", false)})
}
