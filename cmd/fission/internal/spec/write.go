package spec

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/cmd/fission/internal/specdir"
	"example.com/fission-bundle/internal/buildstate"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// writeAttempts allows for the builds and canaries that write the same objects.
const writeAttempts = 20

func (p *plan) writeAll(ctx context.Context, steps []*step) error {
	return each(ctx, steps, func(s *step) error { return p.write(ctx, s) })
}

// write stores a declared object, and starts again from a fresh copy if another write comes between.
// A package is marked as awaiting the functions.
func (p *plan) write(ctx context.Context, s *step, awaited ...*types.Function) error {
	if s.planned == unchanged {
		return nil
	}
	err := p.tryWrite(ctx, s, awaited)
	for attempt := 1; apierrors.IsConflict(err) && attempt < writeAttempts; attempt++ {
		var fresh types.Object
		if fresh, err = fetch(ctx, p.Call, s.Key); err != nil {
			break
		}
		s.stored = fresh
		if err = p.mayChange(s); err == nil {
			err = p.tryWrite(ctx, s, awaited)
		}
	}
	if err != nil {
		return fmt.Errorf("%s: %s could not be %s: %w", s.declared.Position, s.Key, s.planned, err)
	}
	return nil
}

func (p *plan) tryWrite(ctx context.Context, s *step, awaited []*types.Function) error {
	if needed := s.decide(); needed == created || needed == updated {
		next, send := s.next(), p.Platform.Update
		if pkg, isPackage := next.(*types.Package); isPackage {
			wire.AwaitFunctions(pkg, awaited...)
		}
		if needed == created {
			send = p.Platform.Create
		}
		stored, err := send(ctx, s.Kind, next)
		if err != nil {
			return err
		}
		s.stored, s.done = stored, s.planned
	}
	if s.needsBuildRequest() {
		pkg := buildstate.Current(s.stored.(*types.Package))
		buildstate.Request(pkg)
		stored, err := p.Platform.UpdateStatus(ctx, s.Kind, pkg)
		if err != nil {
			return err
		}
		s.stored = stored
	}
	s.done = s.planned
	return nil
}

// writeCode writes each package and then at once its functions, which do not take its new code before.
func (p *plan) writeCode(ctx context.Context) error {
	followers, awaited := map[*step][]*step{}, map[specdir.Key][]*types.Function{}
	var leaders []*step
	for _, s := range p.pending(is[*types.Package], is[*types.Function]) {
		if is[*types.Function](s.Key) && s.changesSpec() {
			awaited[packageOf(s.stored)] = append(awaited[packageOf(s.stored)], s.stored.(*types.Function))
		}
		if pkg := p.byKey[packageOf(s.declared.Object)]; pkg != nil && pkg.declared != nil && pkg.planned != unchanged {
			followers[pkg] = append(followers[pkg], s)
		} else {
			leaders = append(leaders, s)
		}
	}
	return each(ctx, leaders, func(s *step) error {
		if err := p.write(ctx, s, awaited[s.Key]...); err != nil {
			return err
		}
		return p.writeAll(ctx, followers[s])
	})
}

// packageOf is zero for anything but a function.
func packageOf(object types.Object) (key specdir.Key) {
	if fn, isFunction := object.(*types.Function); isFunction {
		key = specdir.KeyFor[*types.Package](fn.Namespace, fn.Spec.Package.PackageRef.Name)
	}
	return key
}

// remove deletes the object that was seen, and not one that has its name since.
func (p *plan) remove(ctx context.Context, s *step) error {
	err := p.Platform.Delete(ctx, s.Kind, s.Namespace, s.Name, metav1.Preconditions{UID: new(s.stored.GetUID())})
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("%s could not be deleted: %w", s.Key, err)
	}
	s.stored, s.done = nil, deleted
	return nil
}
