package poolmgr

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/resolver"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// publish has a release that has gone live stored as a version, in the background.
func (m *Manager) publish(fn *function, live *release) {
	fn.unpublished = append(fn.unpublished, live)
	m.notePublished(fn, m.families.Family(fn.key))
}

// notePublished sees to it that the newest version is the one that serves, since the next pool manager will take it for that.
func (m *Manager) notePublished(fn *function, family *resolver.Family) {
	if fn.release == nil {
		return
	}
	newest := family.Newest()
	isNewest := func(r *release) bool { return newest != nil && m.releaseIn(newest).digest == r.digest }
	if len(fn.unpublished) > 0 && isNewest(fn.unpublished[0]) {
		fn.unpublished = slices.Delete(fn.unpublished, 0, 1)
	}
	if len(fn.unpublished) == 0 && !isNewest(fn.release) && (fn.release.code != nil || fn.isImage()) { // Someone has deleted it.
		fn.unpublished = append(fn.unpublished, fn.release)
	}
	m.publisher.Add(fn.key)
	m.status.functions.Review(fn.key)
}

// servingVersion names the version that a function's ready instances run. It is empty until that is stored.
func (m *Manager) servingVersion(fn *function) string {
	if fn.version != nil {
		return fn.version.Name
	}
	if newest := m.families.Family(fn.key).Newest(); newest != nil && fn.release != nil && len(fn.unpublished) == 0 {
		return newest.Name
	}
	return ""
}

// storeVersions takes the next steps in bringing a function's stored versions into line. Each write comes back
// through the mirror, which leads to another call, so a step that is repeated does no harm.
func (m *Manager) storeVersions(ctx context.Context, key mirror.Key) error {
	m.mu.Lock()
	family := m.families.Family(key)
	next, surplus := m.nextVersion(key, family), m.surplusVersions(key, family)
	m.mu.Unlock()

	if err := m.removeOrphans(ctx, key, family); err != nil {
		return err
	}
	if next != nil {
		if _, err := m.config.Mirror.Client().FunctionVersions(key.Namespace).Create(ctx, next); !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	return m.removeVersions(ctx, surplus)
}

func (m *Manager) nextVersion(key mirror.Key, family *resolver.Family) *types.FunctionVersion {
	fn := m.functions[key]
	if fn == nil || len(fn.unpublished) == 0 {
		return nil
	}
	live := fn.unpublished[0]
	spec := types.FunctionVersionSpec{
		FunctionName: key.Name, FunctionUID: fn.uid, FunctionGeneration: live.object.Generation,
		Sequence: 1, Snapshot: live.object.Spec, PublishedAt: metav1.Now(),
	}
	for _, v := range family.Versions {
		if family.Owns(v) {
			spec.Sequence = max(spec.Sequence, v.Spec.Sequence+1)
		}
	}
	if live.code != nil {
		spec.Package, spec.PackageDigest = &live.code.object.Spec, contentHash(live.code.object)
		if live.code.build != nil { // The deployment was made from other source.
			spec.Package = &types.PackageSpec{Environment: spec.Package.Environment, Deployment: spec.Package.Deployment}
		}
	}
	if env := live.environment; env != nil {
		spec.EnvObservedGeneration, spec.EnvRuntimeImage = env.Generation, env.Spec.Runtime.Image
	}
	return &types.FunctionVersion{Spec: spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: key.Namespace, Name: types.VersionName(key.Name, spec.Sequence), Labels: map[string]string{wire.FunctionLabel: key.Name},
	}}
}

// surplusVersions lists those that are neither among the newest, nor in use.
func (m *Manager) surplusVersions(key mirror.Key, family *resolver.Family) (surplus []*resolver.Version) {
	if family.Function == nil {
		return nil
	}
	own := slices.DeleteFunc(slices.Clone(family.Versions), func(v *resolver.Version) bool { return !family.Owns(v) })
	for _, v := range own[:max(0, len(own)-family.Function.Spec.RetainedVersions())] {
		switch fn := m.byUID[v.UID]; {
		case m.isPinned(v) || v == family.Newest():
		case fn != nil && (fn.lacks > 0 || slices.ContainsFunc(fn.instances, func(inst *instance) bool { return !inst.idle() })):
			time.AfterFunc(unpinDelay, func() { m.publisher.Add(key) })
		default:
			surplus = append(surplus, v)
		}
	}
	return surplus
}

// removeOrphans deletes the versions of functions that are gone. It believes only the store that one is.
func (m *Manager) removeOrphans(ctx context.Context, key mirror.Key, family *resolver.Family) error {
	orphans := slices.DeleteFunc(slices.Clone(family.Versions), family.Owns)
	if len(orphans) == 0 {
		return nil
	}
	fn, err := mirror.Stored(ctx, m.config.Mirror.Client().Functions(key.Namespace), key.Name)
	if err != nil {
		return err
	}
	return m.removeVersions(ctx, slices.DeleteFunc(orphans, (&resolver.Family{Function: fn}).Owns))
}

func (m *Manager) removeVersions(ctx context.Context, versions []*resolver.Version) (failures error) {
	for _, v := range versions {
		err := m.config.Mirror.Client().FunctionVersions(v.Namespace).Delete(ctx, v.Name, metav1.Preconditions{UID: &v.UID})
		if !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			failures = errors.Join(failures, err)
		}
	}
	return failures
}
