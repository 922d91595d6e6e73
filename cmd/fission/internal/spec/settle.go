package spec

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/cmd/fission/internal/packages"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/specdir"
	"example.com/fission-bundle/internal/buildstate"
	"example.com/fission-bundle/types"
)

// warnedMost keeps one cause from filling the screen with a warning for each function.
const warnedMost = 20

// failures are the builds and updates that have not gone live.
type failures struct {
	causes []error
	// behind has the functions that do not run what is declared, and what has been held back for their sake.
	behind map[specdir.Key]bool
}

// isCode reports whether a kind goes into what a function runs.
func isCode(key specdir.Key) bool {
	return key.Kind.Native() || is[*types.Environment](key) || is[*types.Package](key) || is[*types.Function](key)
}

// await returns once the steps' objects are live. It asks only about those that may not be.
func (p *plan) await(ctx context.Context, steps []*step) error {
	return each(ctx, slices.DeleteFunc(slices.Clone(steps), (*step).settled), func(s *step) error { return p.awaitOne(ctx, s) })
}

func (p *plan) awaitOne(ctx context.Context, s *step) error {
	live, err := resource.AwaitLive(ctx, p.Call, s.Kind, s.Namespace, s.Name)
	if live != nil {
		s.stored = live
	}
	return err
}

// settled is false too for what an earlier apply wrote, and did not see through.
func (s *step) settled() bool {
	stored, hasStatus := s.stored.(types.Resource)
	if s.done != unchanged || !hasStatus {
		return s.done == unchanged
	}
	status := stored.Observed()
	return status.ObservedGeneration >= stored.GetGeneration() &&
		!meta.IsStatusConditionPresentAndEqual(status.Conditions, types.ConditionUpToDate, metav1.ConditionUnknown)
}

// settleCode waits until each function that the specs concern has taken its update or refused it.
func (p *plan) settleCode(ctx context.Context) (failures, error) {
	failed := failures{behind: map[specdir.Key]bool{}}
	code := p.where(func(s *step) bool { return s.declared != nil && isCode(s.Key) })
	builds := slices.DeleteFunc(slices.Clone(code), func(s *step) bool {
		pkg, isPackage := s.stored.(*types.Package)
		return !isPackage || !buildstate.Unfinished(buildstate.Current(pkg))
	})
	if err := p.await(ctx, code); err != nil {
		return failed, err
	}
	unbuilt, waits := map[specdir.Key]bool{}, p.waitsForBuilds()
	for _, s := range builds {
		if !waits {
			unbuilt[s.Key] = true
		} else if err := packages.AwaitBuild(ctx, inNamespace(p.Call, s.Namespace), s.stored.(*types.Package)); ctx.Err() != nil {
			return failed, err
		} else if err != nil {
			unbuilt[s.Key], failed.causes = true, append(failed.causes, fmt.Errorf("%s: %w", s.declared.Position, err))
		} else if err := p.awaitOne(ctx, s); err != nil {
			return failed, err
		}
	}
	if len(builds) > 0 && !waits && p.Flags.Int("verbosity") >= 1 {
		fmt.Fprintf(p.Err, "%s on in the background; follow with: fission spec apply --wait\n", count(len(builds), "build goes", "builds go"))
	}
	functions, err := p.Resources.Functions(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	var refused []*types.Function
	for _, fn := range functions.Items {
		key := specdir.KeyFor[*types.Function](fn.Namespace, fn.Name)
		switch {
		case !p.concerns(key, fn):
		case unbuilt[packageOf(fn)]: // The build has the news.
			failed.behind[key] = waits
		case resource.Refusal(fn) != nil:
			failed.behind[key], refused = true, append(refused, fn)
		}
		if s := p.byKey[key]; s != nil && s.declared != nil {
			s.stored = fn
		}
	}
	if len(refused) > 0 {
		failed.causes = append(failed.causes, resource.Refusals(refused))
	}
	return failed, err
}

// waitsForBuilds is true without --wait too, if what comes next could take away what serves now.
func (p *plan) waitsForBuilds() bool {
	return p.Flags.Bool("wait") || len(p.deletions()) > 0 ||
		slices.ContainsFunc(p.steps, func(s *step) bool { return !isCode(s.Key) && s.retargets() })
}

// concerns reports whether a function is declared, or was well until something that it uses was written.
func (p *plan) concerns(key specdir.Key, fn *types.Function) bool {
	if p.byKey[key] != nil {
		return !p.deletes(key)
	} else if before, existed := p.held.objects[key].(*types.Function); existed && resource.Refusal(before) != nil {
		return false
	}
	return slices.ContainsFunc(specdir.References(fn), func(reference specdir.Reference) bool {
		return p.byKey[reference.Key] != nil && p.byKey[reference.Key].done != unchanged
	})
}

// warnOfConditions tells what is live and cannot do its job, and which of the fields just written have no effect.
func (p *plan) warnOfConditions(failed *failures) {
	var warnings []string
	for _, s := range p.declared() {
		stored, hasStatus := s.stored.(types.Resource)
		if !hasStatus || failed.behind[s.Key] {
			continue
		}
		for _, c := range stored.Observed().Conditions {
			ofBuild := slices.Contains([]string{types.ReasonBuilding, types.ReasonBuildPending, types.ReasonBuildQueued, types.ReasonBuildFailed}, c.Reason)
			if c.Type == types.ConditionReady && c.Status == metav1.ConditionFalse && !ofBuild {
				warnings = append(warnings, fmt.Sprintf("%s: %s is not ready: %s", s.declared.Position, s.Key, c.Message))
			} else if c.Type == types.ConditionFieldsIgnored && c.Status == metav1.ConditionTrue && s.done != unchanged {
				warnings = append(warnings, fmt.Sprintf("%s: %s: %s", s.declared.Position, s.Key, c.Message))
			}
		}
	}
	if len(warnings) > warnedMost {
		warnings = append(warnings[:warnedMost], fmt.Sprintf("there are %d more such; see: fission spec list", len(warnings)-warnedMost))
	}
	for _, warning := range warnings {
		p.Warnf("%s", warning)
	}
}
