package spec

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/cmd/fission/internal/specdir"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// connect writes what leads to functions, and waits until it is live. Calls that are answered now are
// not sent to a function whose update has failed, nor to a version that does not exist.
func (p *plan) connect(ctx context.Context, failed *failures) error {
	versions, err := p.versionsAtStake(ctx)
	if err != nil {
		return err
	}
	heldBack := func(s *step) bool {
		if !s.retargets() && !is[*types.CanaryConfig](s.Key) {
			return false
		}
		if cause := obstacle(s.declared.Object, failed.behind, versions); cause != "" {
			failed.causes = append(failed.causes, fmt.Errorf("%s: %s is not %s, since %s", s.declared.Position, s.Key, s.planned, cause))
			failed.behind[s.Key] = true
		}
		return failed.behind[s.Key]
	}
	if err := p.writeAll(ctx, slices.DeleteFunc(p.pending(is[*types.FunctionAlias]), heldBack)); err != nil {
		return err
	}
	triggers := p.pending(is[*types.HTTPTrigger], is[*types.TimeTrigger], is[*types.MessageQueueTrigger], is[*types.KubernetesWatchTrigger])
	if err := p.writeTriggers(ctx, slices.DeleteFunc(triggers, heldBack)); err != nil {
		return err
	}
	if err := p.writeAll(ctx, slices.DeleteFunc(p.pending(is[*types.CanaryConfig]), heldBack)); err != nil {
		return err
	}
	if err := p.await(ctx, p.where(func(s *step) bool { return !isCode(s.Key) && (s.declared != nil || s.done == deleted) })); err != nil {
		return err
	}
	p.warnOfConditions(failed)
	return nil
}

// pin is a version by its name or by its package's digest.
type pin struct{ namespace, function, version string }

func pinsOf(object types.Object) (pins []pin) {
	add := func(function string, versions ...string) {
		for _, version := range versions {
			if version != "" {
				pins = append(pins, pin{object.GetNamespace(), function, version})
			}
		}
	}
	if alias, isAlias := object.(*types.FunctionAlias); isAlias {
		add(alias.Spec.FunctionName, alias.Spec.Version, alias.Spec.PackageDigest, alias.Spec.SecondaryVersion)
	} else if target := kinds.Target(object); target != nil {
		add(target.Name, target.Version)
	}
	return pins
}

// versionsAtStake lists those that exist, if any calls are to move to one.
func (p *plan) versionsAtStake(ctx context.Context) (map[pin]bool, error) {
	if !slices.ContainsFunc(p.declared(), func(s *step) bool { return len(pinsOf(s.declared.Object)) > 0 && s.retargets() }) {
		return nil, nil
	}
	list, err := p.Resources.FunctionVersions(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	existing := map[pin]bool{}
	for _, v := range list.Items {
		existing[pin{v.Namespace, v.Spec.FunctionName, v.Name}] = true
		existing[pin{v.Namespace, v.Spec.FunctionName, v.Spec.PackageDigest}] = true
	}
	return existing, err
}

// obstacle says why calls must not move to where an object would send them, or is empty.
func obstacle(object types.Object, behind map[specdir.Key]bool, versions map[pin]bool) string {
	pins := pinsOf(object)
	for _, needed := range pins {
		if !versions[needed] {
			return fmt.Sprintf("function %q has no version %s; see: fission fn versions --name %[1]s -n %[3]s", needed.function, needed.version, needed.namespace)
		}
	}
	for _, reference := range specdir.References(object) {
		if behind[reference.Key] && len(pins) == 0 { // A version serves whatever has become of its function since.
			return fmt.Sprintf("%s is not as the specs declare it", reference.Key)
		}
	}
	return ""
}
