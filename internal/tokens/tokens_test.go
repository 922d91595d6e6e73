package tokens

import (
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

func TestAFileHoldsOneTokenOnEachLine(t *testing.T) {
	for content, want := range map[string][]string{
		"a": {"a"}, "\ufeffnew\r\n\r\n old \r\n": {"new", "old"},
		"": nil, " \n": nil, "Bearer a": nil, "a\n\x00\x00": nil,
	} {
		got, err := Parse([]byte(content))
		testkit.Same(t, content, got, want)
		testkit.Same(t, "whether it is refused", err != nil, want == nil)
	}
}

func TestARingSendsItsFirstTokenAndAcceptsAll(t *testing.T) {
	ring := Of("", "new", "old")
	testkit.Same(t, "the current one", ring.Current(), "new")
	for given, want := range map[string]bool{"new": true, "old": true, "": false, "ne": false, "new\nold": false} {
		testkit.Same(t, given, ring.Accepts(given), want)
	}
	testkit.Same(t, "with no ring", (*Ring)(nil).Accepts(""), false)
}
