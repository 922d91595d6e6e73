package logs

import (
	"testing"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
)

func TestPiecesJoinAcrossPagesAndOtherLines(t *testing.T) {
	piece := func(instance string, stream wire.LogStream, text string, partial bool) wire.LogLine {
		return wire.LogLine{Instance: instance, Stream: stream, Message: text, Partial: partial}
	}
	page := []wire.LogLine{piece("a", wire.Stdout, "1", true), piece("a", wire.Stderr, "x", false), piece("b", wire.Stdout, "y", true)}
	var j joiner
	testkit.Same(t, "first page", j.join(page), page[1:2])
	testkit.Same(t, "second page", j.join([]wire.LogLine{piece("a", wire.Stdout, "2", true), piece("a", wire.Stdout, "3", false)}),
		[]wire.LogLine{piece("a", wire.Stdout, "123", false)})
	testkit.Same(t, "line with no end", j.rest(), page[2:])
	testkit.Same(t, "filtered pieces", (&joiner{apart: true}).join(page), page)
}
