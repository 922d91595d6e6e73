package router

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/client-go/tools/cache"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

// claims has the routes in the table that want each method, host and path, the one that serves it
// first. The stores refuse a duplicate, but kubectl goes past them.
type claims map[string][]*types.HTTPTrigger

// add and remove call review for the routes whose standing may have changed.
func (c claims) add(trigger *types.HTTPTrigger, review func(mirror.Key)) {
	for _, claim := range kinds.Claims(trigger) {
		c[claim] = append(c[claim], trigger)
		slices.SortFunc(c[claim], func(a, b *types.HTTPTrigger) int { return kinds.CompareAge(a, b) })
		c.reviewAll(claim, review)
	}
}

func (c claims) remove(trigger *types.HTTPTrigger, review func(mirror.Key)) {
	for _, claim := range kinds.Claims(trigger) {
		if c[claim] = slices.DeleteFunc(c[claim], func(t *types.HTTPTrigger) bool { return t == trigger }); len(c[claim]) == 0 {
			delete(c, claim)
		}
		c.reviewAll(claim, review)
	}
}

func (c claims) reviewAll(claim string, review func(mirror.Key)) {
	for _, trigger := range c[claim] {
		review(cache.MetaObjectToName(trigger))
	}
}

// conflict names the routes that shadow one which has been added, and says whether they leave it nothing.
func (c claims) conflict(trigger *types.HTTPTrigger) (problem *mirror.Problem, total bool) {
	wanted := kinds.Claims(trigger)
	var lost []string
	for _, claim := range wanted {
		if holder := c[claim][0]; holder != trigger {
			lost = append(lost, fmt.Sprintf("route %q in namespace %q already serves %s", holder.Name, holder.Namespace, claim))
		}
	}
	if lost == nil {
		return nil, false
	}
	return &mirror.Problem{
		Reason:  types.ReasonRouteConflict,
		Message: strings.Join(lost, ", and ") + "; change or delete it, or choose another path, method or host",
	}, len(lost) == len(wanted)
}
