package routes

import (
	"slices"
	"strings"

	iradix "github.com/hashicorp/go-immutable-radix/v2"
)

// Table is an immutable set of routes. The nil Table is empty.
//
// It is a tree of path segments. A change copies only the nodes on one path, and a match visits
// only those that fit the request, so neither slows as routes grow.
type Table struct {
	routes []*Route
	// below holds a subtree for each step. It is nil if there are none.
	below *iradix.Tree[*Table]
}

// With returns the table with a route added.
func (t *Table) With(route *Route) *Table {
	return t.edit(route.steps, func(routes []*Route) []*Route { return append(routes, route) })
}

// Without returns the table with a route removed.
func (t *Table) Without(route *Route) *Table {
	return t.edit(route.steps, func(routes []*Route) []*Route {
		return slices.DeleteFunc(routes, func(r *Route) bool { return r == route })
	})
}

func (t *Table) edit(steps []string, change func([]*Route) []*Route) *Table {
	var next Table
	if t != nil {
		next = *t
	}
	if len(steps) == 0 {
		next.routes = change(slices.Clone(next.routes))
	} else {
		child := next.child(steps[0]).edit(steps[1:], change)
		if next.below == nil {
			next.below = iradix.New[*Table]()
		}
		if child != nil {
			next.below, _, _ = next.below.Insert([]byte(steps[0]), child)
		} else if next.below, _, _ = next.below.Delete([]byte(steps[0])); next.below.Len() == 0 {
			next.below = nil
		}
	}
	if len(next.routes) == 0 && next.below == nil {
		return nil
	}
	return &next
}

func (t *Table) child(step string) *Table {
	if t.below == nil {
		return nil
	}
	child, _ := t.below.Get([]byte(step))
	return child
}

// Match returns the highest-ranking route for a host and an escaped path, among those that accept
// approves of, or nil.
func (t *Table) Match(host, path string, accept func(*Route) bool) (best *Route) {
	if !strings.HasPrefix(path, "/") {
		return nil
	}
	path = canonical(path)
	t.walk(path, func(r *Route) {
		if (best == nil || r.outranks(best)) && r.takes(host, path) && accept(r) {
			best = r
		}
	})
	return best
}

// walk visits the routes that the rest of a path could match. That is empty, or starts with a slash.
func (t *Table) walk(rest string, visit func(*Route)) {
	if t == nil {
		return
	}
	for _, route := range t.routes {
		if route.open || rest == "" {
			visit(route)
		}
	}
	if rest == "" {
		return
	}
	segment, _, _ := strings.Cut(rest[1:], "/")
	rest = rest[1+len(segment):]
	t.child(segment).walk(rest, visit)
	t.child(anySegment).walk(rest, visit)
}
