package spec

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/specdir"
	"example.com/fission-bundle/cmd/fission/internal/versions"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// plan is all that it takes to make a platform match a directory. Making one writes nothing, and
// adds whatever stands in the way to the directory's problems.
type plan struct {
	*command.Call
	dir  *specdir.Dir
	held inventory
	// steps has one for each declared resource, and then the deletions.
	steps []*step
	byKey map[specdir.Key]*step
}

func newPlan(ctx context.Context, call *command.Call, dir *specdir.Dir) (*plan, error) {
	held, err := takeInventory(ctx, call, metav1.NamespaceAll)
	return &plan{Call: call, dir: dir, held: held, byKey: map[specdir.Key]*step{}}, err
}

func planApply(ctx context.Context, call *command.Call, dir *specdir.Dir) (*plan, error) {
	p, err := newPlan(ctx, call, dir)
	if err != nil {
		return nil, err
	}
	if err := p.held.reveal(ctx, call, func(key specdir.Key) bool { return dir.Find(key) != nil }); err != nil {
		return nil, err
	}
	if err := p.checkNamespaces(ctx); err != nil {
		return nil, err
	}
	for _, declared := range dir.Resources {
		mark(declared.Object, dir.Deployment)
		p.add(&step{Key: declared.Key, declared: declared, stored: p.held.objects[declared.Key]})
	}
	// With a file that cannot be read, much would seem to have been removed.
	if call.Flags.Bool("delete") && dir.Complete() {
		if err := p.planDeletions(ctx, func(key specdir.Key) bool { return dir.Find(key) == nil }); err != nil {
			return nil, err
		}
	}
	p.findSteered()
	for _, s := range p.declared() {
		if s.planned = s.decide(); s.stored != nil {
			p.checkUpdate(s)
		}
	}
	p.checkClaims()
	if call.Flags.String("validation") != "false" {
		dir.CheckReferences(func(key specdir.Key) bool { return p.held.objects[key] != nil })
	}
	return p, nil
}

// checkNamespaces asks about each one that the platform has shown nothing of, since a cluster may serve only some.
func (p *plan) checkNamespaces(ctx context.Context) error {
	checked := map[string]bool{}
	for _, key := range p.held.keys {
		checked[key.Namespace] = true
	}
	for _, declared := range p.dir.Resources {
		if checked[declared.Namespace] || len(validation.IsDNS1123Label(declared.Namespace)) > 0 { // A bad name has been told.
			continue
		}
		checked[declared.Namespace] = true
		_, _, err := p.Platform.List(ctx, kinds.Of[*types.Environment](), declared.Namespace, metav1.ListOptions{})
		if apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) {
			p.dir.Problems.Errorf(declared.At("metadata.namespace"), "%s: %v", declared.Key, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) add(s *step) { p.steps, p.byKey[s.Key] = append(p.steps, s), s }

func (p *plan) where(keep func(*step) bool) []*step {
	return slices.DeleteFunc(slices.Clone(p.steps), func(s *step) bool { return !keep(s) })
}

func (p *plan) declared() []*step { return p.where(func(s *step) bool { return s.declared != nil }) }

func (p *plan) deletions() []*step { return p.where(func(s *step) bool { return s.declared == nil }) }

func (p *plan) deletes(key specdir.Key) bool {
	return p.byKey[key] != nil && p.byKey[key].declared == nil
}

func (p *plan) owns(object types.Object) bool {
	return p.dir.Deployment.UID != "" && ownerOf(object) == p.dir.Deployment.UID
}

// planDeletions takes the owned objects that chosen accepts, and spares what a remaining function,
// or a version that takes calls, would break without.
func (p *plan) planDeletions(ctx context.Context, chosen func(specdir.Key) bool) error {
	users := map[specdir.Key]specdir.Key{}
	var pins []pin
	remains := func(key specdir.Key, object types.Object) {
		pins = append(pins, pinsKept(object)...)
		for _, reference := range specdir.References(object) {
			if !reference.Optional {
				users[reference.Key] = key
			}
		}
	}
	for _, s := range p.steps {
		remains(s.Key, s.declared.Object)
	}
	for _, key := range slices.Backward(p.held.keys) { // Users come before what they use.
		object, at := p.held.objects[key], specdir.Position{File: p.dir.Path}
		switch {
		case p.byKey[key] != nil:
			continue
		case p.leftByRollback(object):
			if _, used := users[key]; used {
				remains(key, object)
				continue
			}
		case !p.owns(object) || !chosen(key):
			remains(key, object)
			continue
		case isSetting(key): // Versions are many and large, so they are read only now, and once.
			if err := p.noteVersionsNeeds(ctx, pins, users); err != nil {
				return err
			}
			pins = nil
		}
		switch user, used := users[key]; {
		case used && (isSetting(key) || is[*types.Package](key) || p.byKey[user] != nil):
			p.dir.Problems.Warnf(at, "%s is not deleted, since %s uses it", key, user)
			remains(key, object)
			continue
		case used:
			p.dir.Problems.Warnf(at, "deleting %s leaves %s pointing at nothing", key, user)
		}
		p.add(&step{Key: key, stored: object, planned: deleted})
	}
	return nil
}

// leftByRollback reports whether an object is a package that a rollback has made for one of the plan's
// functions. No file declares it, so it would otherwise stay for ever, and keep its environment.
func (p *plan) leftByRollback(object types.Object) bool {
	pkg, isPackage := object.(*types.Package)
	if !isPackage || versions.RestoredFor(pkg) == "" {
		return false
	}
	fn := specdir.KeyFor[*types.Function](pkg.Namespace, versions.RestoredFor(pkg))
	return p.byKey[fn] != nil || p.held.objects[fn] == nil && p.dir.Find(fn) != nil
}

func is[T types.Object](key specdir.Key) bool { return key.Kind == kinds.Of[T]() }

// findSteered marks the routes and aliases of the canaries that stay, ended or not.
func (p *plan) findSteered() {
	for key, object := range p.held.objects {
		canary, isCanary := object.(*types.CanaryConfig)
		if !isCanary || p.deletes(key) {
			continue
		}
		moved := specdir.KeyFor[*types.HTTPTrigger](key.Namespace, canary.Spec.Trigger)
		if target := kinds.Target(p.held.objects[moved]); target != nil && target.Alias != "" {
			moved = specdir.KeyFor[*types.FunctionAlias](key.Namespace, target.Alias)
		}
		if s := p.byKey[moved]; s != nil {
			s.steered = true
		}
	}
}

func (p *plan) checkUpdate(s *step) {
	if err := p.mayChange(s); err != nil && p.dir.Deployment.UID != "" {
		p.dir.Problems.Errorf(s.declared.At("metadata.name"), "%v", err)
	}
	if len(specdir.Faults(s.declared.Object, nil)) > 0 { // Those have been told.
		return
	}
	for _, fault := range specdir.Faults(s.declared.Object, s.stored) {
		p.dir.Problems.Errorf(s.declared.At(fault.Field), "%s: %v", s.Key, fault)
	}
}

func (p *plan) mayChange(s *step) error {
	if p.owns(s.stored) || p.Flags.Bool("allowconflicts") {
		return nil
	}
	return fmt.Errorf("%s exists already, and belongs to %s; rename it here, or adopt it with --allowconflicts", s.Key, describeOwner(s.stored))
}

func describeOwner(object types.Object) string {
	if ownerOf(object) == "" {
		return "no deployment"
	}
	return fmt.Sprintf("deployment %q (uid %s)", object.GetAnnotations()[resource.OwnerName], ownerOf(object))
}

// summary has Fission's lines, such as "1 function created: hello". It is empty if nothing changes.
func (p *plan) summary(verbOf func(*step) verb, tense string) string {
	var text strings.Builder
	for _, kind := range specdir.Kinds() {
		one, several := kind.Noun, kind.Nouns()
		if strings.HasSuffix(kind.Name, "Trigger") {
			one, several = kind.Name, kind.Name+"s"
		}
		for _, v := range []verb{created, updated, rebuilt, deleted} {
			if steps := p.where(func(s *step) bool { return s.Kind == kind && verbOf(s) == v }); len(steps) > 0 {
				fmt.Fprintf(&text, "%s %s%s: %s\n", count(len(steps), one, several), tense, v, output.Join(steps, ", ", (*step).Short))
			}
		}
	}
	return text.String()
}
