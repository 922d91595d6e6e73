package routes

import (
	"flag"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"example.com/fission-bundle/types"
)

// route compiles a pattern: [HOST]PATH, with a * after a prefix. A lower age is older.
func route(t rapid.TB, pattern string, age int) *Route {
	host, path, _ := strings.Cut(pattern, "/")
	trigger := &types.HTTPTrigger{Spec: types.HTTPTriggerSpec{Host: host, RelativeURL: "/" + path}}
	if prefix, isPrefix := strings.CutSuffix(path, "*"); isPrefix {
		trigger.Spec.Prefix = "/" + prefix
	}
	trigger.Name, trigger.CreationTimestamp = pattern, metav1.NewTime(time.Unix(int64(age), 0))
	r, err := Compile(trigger)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func match(table *Table, host, path string) *Route {
	return table.Match(host, path, func(*Route) bool { return true })
}

func TestWhatARouteTakesAndShowsTheFunction(t *testing.T) {
	for _, test := range []struct{ pattern, path, want string }{
		{"/", "/", "/ map[]"},
		{"/", "/a", ""},
		{"/a", "/a/", ""},
		{"/a/", "/a", ""},
		{"/a/b", "/a%2Fb", ""},
		{"/a/b", "/a//b", ""},
		{"/a.c", "/abc", ""},
		{"/café", "/caf%c3%a9", "/ map[]"},
		{"/caf%C3%A9", "/café", "/ map[]"},
		{"/*", "/", "/ map[]"},
		{"/*", "//a/../b", "//a/../b map[]"},
		{"/api*", "/api", "/ map[]"},
		{"/api*", "/%61pi/%61", "/%61 map[]"},
		{"/api*", "/apix", ""},
		{"/api/*", "/api", ""},
		{"/api/*", "/api/a/", "/a/ map[]"},
		{"/u/{id}", "/u/", ""},
		{"/u/{id}", "/u/a/b", ""},
		{"/u/{id}", "/u/a%2Fb%2520", "/ map[id:a/b%20]"},
		{"/{name}.{type}", "/a.txt", "/ map[name:a type:txt]"},
		{"/{kind:(a|b)+}/{rest:.*}", "/ab/c/d", "/ map[kind:ab rest:c/d]"},
		{"/{kind:a|b}", "/ab", ""},
		{"/v{n:[0-9]{2}}/x", "/v12/x", "/ map[n:12]"},
	} {
		got := ""
		if r := match(new(Table).With(route(t, test.pattern, 0)), "", test.path); r != nil {
			params := map[string]string{}
			r.Params(test.path, func(name, value string) { params[name] = value })
			got = fmt.Sprint(r.FunctionPath(test.path), " ", params)
		}
		if got != test.want {
			t.Errorf("%s on %s: got %q, want %q", test.pattern, test.path, got, test.want)
		}
	}
}

func TestPrecedence(t *testing.T) {
	// The templates are in order of age. The rest win in spite of theirs.
	ranked := []*Route{
		route(t, "shop.test/*", 9), route(t, "/a/b", 8), route(t, "/{x}/{y}", 6), route(t, "/a/{y}", 7),
		route(t, "/a/b*", 5), route(t, "/a/*", 4), route(t, "/a*", 3), route(t, "/*", 2),
	}
	table := new(Table).With(route(t, "other.test/a/b", 0))
	for _, r := range slices.Backward(ranked) {
		table = table.With(r)
	}
	for _, want := range ranked {
		if got := match(table, "shop.test", "/a/b"); got != want {
			t.Fatalf("got %s, want %s", got.Trigger.Name, want.Trigger.Name)
		}
		table = table.Without(want)
	}
}

// naivelyMatches turns a pattern of the property test into one regular expression.
func naivelyMatches(pattern, path string) bool {
	expression := regexp.MustCompile(`\{p\d\}`).ReplaceAllString(pattern, "[^/]+")
	expression = regexp.MustCompile(`\{p\d:(.*?)\}`).ReplaceAllString(expression, "($1)")
	if prefix, isPrefix := strings.CutSuffix(expression, "*"); isPrefix {
		return path == prefix || strings.HasPrefix(path, strings.TrimSuffix(prefix, "/")+"/")
	}
	return regexp.MustCompile("^" + expression + "$").MatchString(path)
}

func TestTheTreeFindsWhatAScanOfAllRoutesFinds(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "1")
	}
	pathOf := func(segments ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(segments), 1, 3), func(drawn []string) (path string) {
			for i, segment := range drawn {
				path += "/" + strings.ReplaceAll(segment, "#", fmt.Sprint(i))
			}
			return path
		})
	}
	paths := pathOf("a", "b", "ab", "")
	patterns := rapid.OneOf(
		pathOf("a", "b", "", "{p#}", "a{p#}", "{p#:.+}", "{p#:a|b/a}"),
		rapid.Map(paths, func(path string) string { return path + "*" }))

	rapid.Check(t, func(t *rapid.T) {
		var table *Table
		present, age := map[string]*Route{}, 0
		for _, pattern := range rapid.SliceOfN(patterns, 1, 30).Draw(t, "patterns, each added or removed") {
			if old := present[pattern]; old != nil {
				table = table.Without(old)
				delete(present, pattern)
			} else {
				age++
				present[pattern] = route(t, pattern, age)
				table = table.With(present[pattern])
			}
		}
		// Tables are immutable: taking everything out of one leaves the original whole.
		emptied := table
		for r := range maps.Values(present) {
			emptied = emptied.Without(r)
		}
		if emptied != nil {
			t.Fatalf("removing every route leaves %+v", emptied)
		}
		for _, path := range rapid.SliceOfN(paths, 5, 5).Draw(t, "paths") {
			var want *Route
			for pattern, r := range present {
				if naivelyMatches(pattern, path) && (want == nil || r.outranks(want)) {
					want = r
				}
			}
			if got := match(table, "", path); got != want {
				t.Fatalf("%s: got %+v, want %+v", path, got, want)
			}
		}
	})
}

func BenchmarkMatch(b *testing.B) {
	for _, size := range []int{10, 10_000} {
		var table *Table
		for i := range size {
			table = table.With(route(b, fmt.Sprintf("/service-%d/{id}", i), i))
		}
		b.Run(fmt.Sprint(size, " routes"), func(b *testing.B) {
			for b.Loop() {
				match(table, "", "/service-7/42")
			}
		})
	}
}
