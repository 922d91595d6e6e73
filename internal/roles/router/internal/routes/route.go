// Package routes matches requests to HTTP triggers.
package routes

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// shape is a way of matching. An earlier one outranks a later one.
type shape int

const (
	literal shape = iota
	template
	prefix
)

// Route is a trigger, prepared for matching.
type Route struct {
	Trigger *types.HTTPTrigger
	host    string
	methods []string
	shape   shape
	// steps lead to the route's node in the table.
	steps []string
	// open routes also apply to paths that go on below their node.
	open bool
	// prefix is in canonical form.
	prefix string
	// pattern matches a template's whole path; groups has each parameter's place in it.
	pattern *regexp.Regexp
	params  []string
	groups  []int
}

// anySegment is the step for a segment with a parameter. No real segment has a slash.
const anySegment = "/"

// Compile prepares a trigger that has passed validation.
func Compile(trigger *types.HTTPTrigger) (*Route, error) {
	spec := &trigger.Spec
	r := &Route{Trigger: trigger, host: strings.ToLower(spec.Host), methods: spec.AllMethods()}
	if spec.Prefix != "" {
		r.shape, r.open, r.prefix = prefix, true, canonical(spec.Prefix)
		r.steps = strings.Split(strings.TrimSuffix(r.prefix, "/"), "/")[1:]
		return r, nil
	}
	parts, err := types.ParseTemplate(spec.RelativeURL)
	if err != nil {
		return nil, err
	}
	r.steps, r.open = stepsOf(parts)
	if len(parts) == 1 {
		return r, nil
	}
	r.shape = template
	return r, r.compilePattern(parts)
}

// stepsOf gives a step for each segment, up to the first regular expression, which may span several.
func stepsOf(parts []types.TemplatePart) (steps []string, open bool) {
	for _, part := range parts {
		last := len(steps) - 1
		switch {
		case part.Pattern != "":
			return steps[:last], true
		case part.Param != "":
			steps[last] = anySegment
		default: // What precedes the first slash is empty, or belongs to a parameter's segment.
			steps = append(steps, strings.Split(canonical(part.Literal), "/")[1:]...)
		}
	}
	return steps, false
}

func (r *Route) compilePattern(parts []types.TemplatePart) (err error) {
	var expression strings.Builder
	group := 1
	for _, part := range parts {
		if part.Param == "" {
			expression.WriteString(regexp.QuoteMeta(canonical(part.Literal)))
			continue
		}
		own, err := regexp.Compile(cmp.Or(part.Pattern, "[^/]+"))
		if err != nil {
			return err
		}
		fmt.Fprintf(&expression, "(%s)", own)
		r.params, r.groups = append(r.params, part.Param), append(r.groups, group)
		group += 1 + own.NumSubexp()
	}
	r.pattern, err = regexp.Compile("^" + expression.String() + "$")
	return err
}

// takes reports whether a path that has led to the route's node, or through it, matches.
func (r *Route) takes(host, path string) bool {
	switch {
	case r.host != "" && !strings.EqualFold(r.host, host):
		return false
	case r.shape == template:
		return r.pattern.MatchString(path)
	}
	return strings.HasPrefix(path, r.prefix) // Only a trailing slash is left to check.
}

// outranks orders the routes that match one request.
func (r *Route) outranks(other *Route) bool {
	return cmp.Or(
		cmp.Compare(len(other.host), len(r.host)),
		cmp.Compare(r.shape, other.shape),
		cmp.Compare(len(other.prefix), len(r.prefix)),
		kinds.CompareAge(r.Trigger, other.Trigger),
	) < 0
}

// Allows reports whether the route takes a method.
func (r *Route) Allows(method string) bool { return slices.Contains(r.methods, method) }

// Methods lists the methods that the route takes.
func (r *Route) Methods() []string { return r.methods }

// Params calls visit with the name and the decoded value of each parameter, for an escaped path
// that the route matches.
func (r *Route) Params(path string, visit func(name, value string)) {
	if r.pattern == nil {
		return
	}
	values := r.pattern.FindStringSubmatch(canonical(path))
	for i, name := range r.params {
		value := values[r.groups[i]]
		if decoded, err := url.PathUnescape(value); err == nil { // A pattern can cut an escape in two.
			value = decoded
		}
		visit(name, value)
	}
}

// FunctionPath is the path that the function sees, for an escaped path that the route matches.
func (r *Route) FunctionPath(path string) string {
	switch {
	case r.shape != prefix:
		return "/"
	case r.Trigger.Spec.KeepPrefix:
		return path
	}
	for range r.steps {
		next := strings.IndexByte(path[1:], '/')
		if next < 0 {
			return "/"
		}
		path = path[1+next:]
	}
	return path
}
