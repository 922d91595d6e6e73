package dev

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/cmd/fission/internal/project"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/internal/buildstate"
	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// pollPause is how long to wait before asking again: briefly at first, and longer for what has proved slow.
func pollPause(began time.Time) time.Duration {
	return min(10*time.Millisecond+time.Since(began)/10, 250*time.Millisecond)
}

// deploy returns once a save answers calls, or has been refused.
func (s *session) deploy(ctx context.Context, current save) error {
	code := current.Code
	if current.Dependencies != nil {
		installed, err := s.install(ctx, current.Dependencies)
		if err != nil {
			return err
		}
		if code, err = project.Overlay(installed, code); err != nil {
			return rejection{fmt.Errorf("cannot add the code to its dependencies: %w", err)}
		}
	}
	archive, err := s.store(ctx, code)
	if err != nil {
		return err
	}
	pkg, err := s.write(ctx, current, archive)
	if err != nil {
		return err
	}
	if current.Build {
		if _, err := s.build(ctx, pkg, "Building"); err != nil {
			return err
		}
	}
	err = s.awaitServing(ctx, pkg)
	if isFinal(err) && !s.hasServed {
		_ = s.keepRunning(ctx, 0) // Or the platform would try the broken code again and again, which is only noisy.
	}
	return err
}

func (s *session) keepRunning(ctx context.Context, instances int) error {
	_, err := put(ctx, s, s.function, func(fn *types.Function) { fn.Spec.InvokeStrategy.ExecutionStrategy.MinScale = instances })
	return err
}

// write stores a save's variables, code and entry point.
func (s *session) write(ctx context.Context, current save, archive types.Archive) (*types.Package, error) {
	if from := s.function.Spec.EnvFrom; len(from) > 0 {
		blank := &corev1.Secret{ObjectMeta: s.Meta(from[0].SecretRef.Name)}
		if _, err := put(ctx, s, blank, func(secret *corev1.Secret) { secret.Data = current.variables }); err != nil {
			return nil, err
		}
	}
	launch := func(fn *types.Function) { fn.Spec.Package.FunctionName = current.EntryPoint }
	stored, err := resource.Of[*types.Function](s.Call).Get(ctx, s.function.Name)
	if err == nil && stored.Status.Serving.Revision == "" { // The first code would not wait for its entry point.
		stored, err = put(ctx, s, s.function, launch)
	}
	if err != nil {
		return nil, err
	}
	var changing []*types.Function
	if isChangedBy(stored, launch) {
		changing = append(changing, stored)
	}
	pkg, err := put(ctx, s, s.blankPackage(s.function.Spec.Package.PackageRef.Name), func(pkg *types.Package) {
		wire.AwaitFunctions(pkg, changing...)
		if current.Build { // The last deployment stays until the build has succeeded.
			pkg.Spec.Source, pkg.Spec.BuildCommand = archive, s.project.BuildCommand
		} else {
			pkg.Spec.Source, pkg.Spec.Deployment = types.Archive{}, archive
			delete(pkg.Annotations, buildstate.BuiltFromAnnotation)
		}
	})
	if err == nil && changing != nil {
		_, err = put(context.WithoutCancel(ctx), s, s.function, launch) // The package now waits for it.
	}
	return pkg, err
}

func (s *session) blankPackage(name string) *types.Package {
	return &types.Package{ObjectMeta: s.Meta(name), Spec: types.PackageSpec{Environment: s.function.Spec.Environment}}
}

func (s *session) store(ctx context.Context, content []byte) (types.Archive, error) {
	if len(content) <= types.MaxLiteralSize {
		return types.Archive{Type: types.ArchiveLiteral, Literal: content}, nil
	}
	id := fmt.Sprintf("%x", sha256.Sum256(content))
	_, err := depot.Archives{Listener: s.Platform}.Upload(ctx, bytes.NewReader(content), int64(len(content)), id)
	return depot.Stored(id), err
}

// put edits the stored object of blank's name. If there is none, it edits and creates blank, unless that has been stored before.
func put[T types.Object](ctx context.Context, s *session, blank T, edit func(T)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	objects := resource.Of[T](s.Call).WithValues()
	for {
		object, err := objects.Get(ctx, blank.GetName())
		switch {
		case apierrors.IsNotFound(err) && blank.GetUID() == "":
			edit(blank)
			return create(ctx, s, blank)
		case err != nil:
			return object, err
		case object.GetLabels()[runLabel] != s.run.id:
			return object, rejection{fmt.Errorf("%s %q has been taken over by someone else; run this command again", kinds.Of[T]().Noun, blank.GetName())}
		case !isChangedBy(object, edit):
			return object, nil
		}
		edit(object)
		if object, err = objects.Update(ctx, object); !apierrors.IsConflict(err) {
			return object, err
		}
	}
}

func isChangedBy[T types.Object](object T, edit func(T)) bool {
	edited := object.DeepCopyObject().(T)
	edit(edited)
	return !equality.Semantic.DeepEqual(object, edited)
}

func (s *session) awaitServing(ctx context.Context, pkg *types.Package) error {
	defer time.AfterFunc(holdUpDelay, func() { s.sayf("%s Still loading", clock()) }).Stop()
	if _, err := resource.AwaitLive(ctx, s.Call, kinds.Of[*types.Package](), s.Namespace, pkg.Name); err != nil {
		return err
	}
	for began := time.Now(); ; {
		object, err := resource.AwaitLive(ctx, s.Call, kinds.Of[*types.Function](), s.Namespace, s.function.Name)
		if err != nil {
			return err
		}
		fn, exists := object.(*types.Function)
		if !exists {
			return fmt.Errorf("function %q has been deleted", s.function.Name)
		}
		for _, kind := range []string{types.ConditionUpToDate, types.ConditionReady} {
			if condition := meta.FindStatusCondition(fn.Status.Conditions, kind); condition != nil && condition.Status == metav1.ConditionFalse {
				return rejection{errors.New(condition.Message)}
			}
		}
		// Updates are loaded anyway, but the first code would wait for a call to show its faults.
		if fn.Spec.MinInstances() == 0 {
			if err := s.keepRunning(ctx, 1); err != nil {
				return err
			}
		}
		instances, err := s.Platform.Instances(ctx, wire.InstanceFilter{Namespace: s.Namespace, Function: fn.Name})
		if err != nil {
			return err
		}
		if slices.ContainsFunc(instances, func(i wire.Instance) bool { return i.State == wire.InstanceReady && i.Revision == fn.Status.Revision }) {
			_, err := resource.AwaitLive(ctx, s.Call, kinds.Of[*types.HTTPTrigger](), s.Namespace, s.route.Name)
			return err
		}
		if !pause(ctx, pollPause(began)) {
			return ctx.Err()
		}
	}
}
