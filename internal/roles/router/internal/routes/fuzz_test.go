package routes

import (
	"net/url"
	"strings"
	"testing"

	"example.com/fission-bundle/types"
)

// FuzzTemplates holds a route that passes validation to this: it compiles, the tree finds it for just the
// paths that it matches alone, however they are spelled, and its parameters make up the path again.
func FuzzTemplates(f *testing.F) {
	for _, seed := range [][2]string{
		{"/u/{id}", "/u/a%2Fb"}, {"/{name}.{type}", "/a.txt"}, {"/{kind:(a|b)+}/{rest:.*}", "/ab/c/d"}, {"/café/", "/caf%c3%a9/"},
		{`/a{n:\d{1,3}}b/{x:(?P<y>.)$}`, "/a12b/c"}, {"/api/*", "/%61pi/a"}, {"/a%2{b}", "/a%252F"}, {`/{a:(?i)\Qx\E}/`, "/X/"},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, pattern, path string) {
		trigger := &types.HTTPTrigger{Spec: types.HTTPTriggerSpec{RelativeURL: pattern, FunctionReference: types.FunctionReference{Type: "name", Name: "f"}}}
		trigger.Name, trigger.Namespace = "r", "default"
		if prefix, isPrefix := strings.CutSuffix(pattern, "*"); isPrefix {
			trigger.Spec.Prefix = prefix
		}
		if faults := trigger.Validate(); len(faults) > 0 {
			if !strings.HasPrefix(faults[0].Field, "spec.relativeurl") && faults[0].Field != "spec.prefix" {
				t.Fatal(faults)
			}
			return
		}
		r, err := Compile(trigger)
		if err != nil {
			t.Fatalf("it is valid, but: %v", err)
		}
		table, plain := (*Table)(nil).With(r), canonical(path)
		if table.Without(r) != nil {
			t.Error("its removal leaves a branch")
		}
		if canonical(plain) != plain {
			t.Errorf("%q is not the end of decoding", plain)
		}
		matches := plain == canonical(pattern)
		switch r.shape {
		case template:
			matches = r.pattern.MatchString(plain)
		case prefix:
			matches = plain == r.prefix || strings.HasPrefix(plain, strings.TrimSuffix(r.prefix, "/")+"/")
		}
		if found := match(table, "", path) != nil; found != matches {
			t.Fatalf("found in the table: %t; matches alone: %t", found, matches)
		} else if !found {
			return
		}
		if seen := r.FunctionPath(path); seen != "/" && (seen[0] != '/' || !strings.HasSuffix(path, seen)) {
			t.Errorf("the function sees %q", seen)
		}
		if r.shape == template {
			checkParams(t, r, path)
		}
	})
}

func checkParams(t *testing.T, r *Route, path string) {
	values := map[string]string{}
	r.Params(path, func(name, value string) { values[name] = value })
	parts, _ := types.ParseTemplate(r.Trigger.Spec.RelativeURL)
	var written, filled string
	for _, part := range parts {
		literal, _ := url.PathUnescape(canonical(part.Literal))
		filled += literal + values[part.Param]
		if written += part.Literal; part.Param != "" {
			written += "{" + strings.TrimSuffix(part.Param+":", map[bool]string{true: ":"}[part.Pattern == ""]) + part.Pattern + "}"
		}
	}
	if written != r.Trigger.Spec.RelativeURL {
		t.Errorf("the parts make up %q", written)
	}
	if plain := canonical(path); !strings.Contains(plain, "%") && filled != plain { // A pattern can cut an escape in two.
		t.Errorf("the parameters %q make up %q", values, filled)
	}
}
