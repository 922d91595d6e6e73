package spec

import (
	"context"
	"fmt"
	"slices"

	"example.com/fission-bundle/cmd/fission/internal/specdir"
	"example.com/fission-bundle/internal/kinds"
)

// holders says which route has each claim.
func (i inventory) holders() map[string]specdir.Key {
	holders := map[string]specdir.Key{}
	for _, key := range i.keys {
		for _, claim := range kinds.Claims(i.objects[key]) {
			holders[claim] = key
		}
	}
	return holders
}

// wantedClaims are those that a route is to have, and has not yet.
func (s *step) wantedClaims() []string {
	has := kinds.Claims(s.stored)
	return slices.DeleteFunc(kinds.Claims(s.declared.Object), func(claim string) bool { return slices.Contains(has, claim) })
}

// checkClaims finds, for each route, the others that serve its requests now. One that is going to stay as it is, is a problem.
func (p *plan) checkClaims() {
	holders := p.held.holders()
	for _, s := range p.declared() {
		for _, claim := range s.wantedClaims() {
			holder, taken := holders[claim]
			if blocker := p.byKey[holder]; blocker != nil {
				s.blockers = append(s.blockers, blocker)
				continue
			} else if !taken || p.owns(p.held.objects[holder]) && !p.dir.Complete() {
				continue
			}
			remedy := "it belongs to " + describeOwner(p.held.objects[holder]) +
				"; delete it, choose another path, or give this route its name and adopt it with --allowconflicts"
			switch owned, elsewhere := p.owns(p.held.objects[holder]), holder.Namespace != s.Namespace; {
			case owned && elsewhere: // The wrong namespace may be current, and --delete would then empty the right one.
				remedy = fmt.Sprintf("this deployment is in namespace %q; apply it there, or move it with --delete, which deletes what it has there", holder.Namespace)
			case owned:
				remedy = "the specs no longer declare it, so pass --delete"
			case elsewhere:
				remedy = fmt.Sprintf("that is in namespace %q, and belongs to %s; all namespaces share the paths, so delete it, or choose another path or host",
					holder.Namespace, describeOwner(p.held.objects[holder]))
			}
			p.dir.Problems.Errorf(s.declared.AtPath(), "%s cannot serve %s, since %s does; %s", s.Key, claim, holder, remedy)
			break
		}
	}
}

// writeTriggers writes a route that takes over another's requests straight after that has let go of them.
func (p *plan) writeTriggers(ctx context.Context, triggers []*step) error {
	due, entered := map[*step]bool{}, map[*step]bool{}
	for _, s := range triggers {
		due[s] = true
	}
	var write func(*step) error
	write = func(s *step) error {
		entered[s] = true
		for _, blocker := range s.blockers {
			var err error
			switch {
			case blocker.done != unchanged || blocker.stored == nil:
			case blocker.declared == nil, entered[blocker]: // Of routes that swap paths, one has to go for a moment.
				err = p.remove(ctx, blocker)
			case due[blocker]:
				err = write(blocker)
			}
			if err != nil {
				return err
			}
		}
		return p.write(ctx, s)
	}
	for _, s := range triggers {
		if len(s.blockers) > 0 && !entered[s] {
			if err := write(s); err != nil {
				return err
			}
		}
	}
	return p.writeAll(ctx, slices.DeleteFunc(triggers, func(s *step) bool { return entered[s] }))
}
