package canary

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

// split is the object whose weights a rollout moves: its route, or the alias that the route refers to.
type split interface {
	fmt.Stringer
	// weight is the new function's percentage of the calls that go to either.
	weight() (int, *mirror.Problem)
	// write stores a weight. The final one of a rollout is 0 or 100.
	write(ctx context.Context, c *client.Client, weight int, final bool) error
}

func problemf(reason, format string, args ...any) *mirror.Problem {
	return &mirror.Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// findSplit reads the object that the rollout moves.
func findSplit(ctx context.Context, from source, namespace string, r *types.CanaryRollout) (split, *mirror.Problem, error) {
	if r.Alias != "" {
		alias, err := from.alias(ctx, mirror.Key{Namespace: namespace, Name: r.Alias})
		if alias == nil {
			return nil, problemf(types.ReasonAliasNotFound, "alias %q, which route %q refers to, does not exist", r.Alias, r.Trigger), err
		}
		return aliasSplit{alias, r}, nil, nil
	}
	route, err := from.route(ctx, mirror.Key{Namespace: namespace, Name: r.Trigger})
	if route == nil {
		return nil, noRoute(r), err
	}
	return routeSplit{route, r}, nil, nil
}

func noRoute(r *types.CanaryRollout) *mirror.Problem {
	return problemf(reasonRouteNotFound, "route %q does not exist", r.Trigger)
}

type routeSplit struct {
	route   *types.HTTPTrigger
	rollout *types.CanaryRollout
}

func (s routeSplit) String() string { return fmt.Sprintf("route %q", s.route.Name) }

// weights returns a copy, in which a reference by name is one that gives its function all calls.
func (s routeSplit) weights() map[string]int {
	ref := &s.route.Spec.FunctionReference
	if ref.Type == types.ReferenceByWeights {
		return maps.Clone(ref.FunctionWeights)
	}
	return map[string]int{ref.Name: 100}
}

func (s routeSplit) weight() (int, *mirror.Problem) {
	r, ref, weights := s.rollout, &s.route.Spec.FunctionReference, s.weights()
	toOld, named := weights[r.OldFunction]
	toNew := weights[r.NewFunction]
	switch invalid := mirror.Invalid(s.route); {
	case invalid != nil:
		return 0, problemf(reasonRouteUnfit, "%v is not valid: %s", s, invalid.Message)
	case ref.Version != "" || ref.Alias != "":
		return 0, problemf(reasonRouteUnfit, "%v is tied to %q; a canary needs a route to a function, or to an alias", s, ref.Version+ref.Alias)
	case !named || toOld+toNew == 0:
		return 0, problemf(reasonRouteUnfit, "%v sends no calls to the old function, %q; see: fission route get --name %s", s, r.OldFunction, s.route.Name)
	case toNew == 0 || toOld == 0:
		return 100 * toNew / (toOld + toNew), nil
	}
	return min(max(100*toNew/(toOld+toNew), 1), 99), nil
}

func (s routeSplit) write(ctx context.Context, c *client.Client, weight int, _ bool) error {
	route := s.route.DeepCopy()
	route.Spec.FunctionReference = types.FunctionReference{
		Type: types.ReferenceByWeights, FunctionWeights: reweigh(s.weights(), s.rollout.OldFunction, s.rollout.NewFunction, weight),
	}
	if invalid := mirror.Invalid(route); invalid != nil {
		return fmt.Errorf("the weights of %v would grow too large; make them smaller: %s", s, invalid.Message)
	}
	_, err := c.HTTPTriggers(route.Namespace).Update(ctx, route)
	return err
}

// reweigh divides two functions' calls anew. Any others keep their part of the whole, for which all
// weights may have to be multiplied.
func reweigh(weights map[string]int, from, to string, percent int) map[string]int {
	pair, all := weights[from]+weights[to], 0
	for _, weight := range weights {
		all += weight
	}
	if pair == all {
		pair = 100
	}
	factor := 1
	for factor*pair*percent%100 != 0 {
		factor++
	}
	for name := range weights {
		weights[name] *= factor
	}
	weights[to] = factor * pair * percent / 100
	weights[from] = factor*pair - weights[to]
	return weights
}

type aliasSplit struct {
	alias   *types.FunctionAlias
	rollout *types.CanaryRollout
}

func (s aliasSplit) String() string { return fmt.Sprintf("alias %q", s.alias.Name) }

func (s aliasSplit) weight() (int, *mirror.Problem) {
	r, spec := s.rollout, &s.alias.Spec
	primary := cmp.Or(spec.Version, s.alias.Status.ResolvedVersion)
	switch invalid := mirror.Invalid(s.alias); {
	case invalid != nil:
		return 0, problemf(reasonRouteUnfit, "%v is not valid: %s", s, invalid.Message)
	case !types.IsVersionName(spec.FunctionName, r.OldFunction) || !types.IsVersionName(spec.FunctionName, r.NewFunction):
		return 0, problemf(reasonRouteUnfit, "route %q refers to %v, so the old and the new function must be versions of %q, such as %s",
			r.Trigger, s, spec.FunctionName, types.VersionName(spec.FunctionName, 1))
	case primary == r.OldFunction && spec.Weight == nil:
		return 0, nil
	case primary == r.OldFunction && spec.SecondaryVersion == r.NewFunction:
		return 100 - *spec.Weight, nil
	case primary == r.NewFunction && spec.SecondaryVersion == r.OldFunction:
		return *spec.Weight, nil
	case primary == r.NewFunction && spec.Weight == nil && r.Verdict != nil && r.Verdict.Phase == types.CanarySucceeded:
		return 100, nil // The promotion has been written, and not yet noted.
	}
	return 0, problemf(reasonRouteUnfit, "%v leads neither to %s alone, nor to that and %s; see: fission alias get --name %s",
		s, r.OldFunction, r.NewFunction, s.alias.Name)
}

func (s aliasSplit) write(ctx context.Context, c *client.Client, weight int, final bool) error {
	alias := s.alias.DeepCopy()
	alias.Spec = types.FunctionAliasSpec{FunctionName: alias.Spec.FunctionName, Version: s.rollout.OldFunction}
	if !final {
		alias.Spec.Weight, alias.Spec.SecondaryVersion = new(100-weight), s.rollout.NewFunction
	} else if weight == 100 {
		alias.Spec.Version = s.rollout.NewFunction
	}
	_, err := client.Of[*types.FunctionAlias](c, alias.Namespace).Update(ctx, alias)
	return err
}
