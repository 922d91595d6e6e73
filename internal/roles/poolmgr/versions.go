package poolmgr

import (
	"slices"
	"strings"
	"time"

	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/resolver"
	"example.com/fission-bundle/types"
)

// unpinDelay is how long a version stays in use after its last mention, for routers that are behind.
const unpinDelay = 2 * time.Second

// referrer is an object that may name versions.
type referrer struct {
	kind string
	key  mirror.Key
}

// pins counts the mentions of each version.
type pins struct {
	counts map[mirror.Key]int
	by     map[referrer][]string
}

// followReferrers keeps up with the objects of a kind that may name versions.
func followReferrers[T interface {
	types.Object
	comparable
}](m *Manager, versionsIn func(T) []string) {
	kind := kinds.Of[T]().Name
	mirror.Follow(m.view, func(key mirror.Key, object T) {
		var names []string
		if object != *new(T) {
			names = versionsIn(object)
		}
		m.event(func() { m.pin(referrer{kind, key}, names...) })
	})
}

func (m *Manager) followAllReferrers() {
	followReferrers(m, func(t *types.HTTPTrigger) []string { return []string{t.Spec.FunctionReference.Version} })
	followReferrers(m, func(t *types.TimeTrigger) []string { return []string{t.Spec.FunctionReference.Version} })
	followReferrers(m, func(t *types.MessageQueueTrigger) []string { return []string{t.Spec.FunctionReference.Version} })
	followReferrers(m, func(t *types.KubernetesWatchTrigger) []string { return []string{t.Spec.FunctionReference.Version} })
	followReferrers(m, func(c *types.CanaryConfig) []string {
		if c.Status.Ended() {
			return nil
		}
		return []string{c.Spec.OldFunction, c.Spec.NewFunction}
	})
}

// pin replaces the versions that an object names. It skips the names that cannot be a version's.
func (m *Manager) pin(by referrer, names ...string) {
	names = slices.DeleteFunc(names, func(name string) bool { return !types.IsVersionName(functionOf(name), name) })
	former := m.pins.by[by]
	if slices.Equal(former, names) {
		return
	}
	if m.pins.by[by] = names; len(names) == 0 {
		delete(m.pins.by, by)
	}
	count := func(names []string, change int) {
		for _, name := range names {
			version := mirror.Key{Namespace: by.key.Namespace, Name: name}
			if m.pins.counts[version] += change; m.pins.counts[version] == 0 {
				delete(m.pins.counts, version)
			}
			m.tendVersions(mirror.Key{Namespace: by.key.Namespace, Name: functionOf(name)})
		}
	}
	if count(names, 1); len(former) > 0 {
		time.AfterFunc(unpinDelay, func() { m.event(func() { count(former, -1) }) })
	}
}

func functionOf(version string) string { return version[:max(0, strings.LastIndex(version, "-v"))] }

func (m *Manager) isPinned(v *resolver.Version) bool {
	return m.pins.counts[mirror.Key{Namespace: v.Namespace, Name: v.Name}] > 0
}

// applyFamily follows a change to a function, or to one of its versions or aliases.
func (m *Manager) applyFamily(key mirror.Key, before, after *resolver.Family) {
	for _, v := range before.Versions {
		if kept := after.Version(v.Name); kept == nil || kept.UID != v.UID {
			if delete(m.versionOwners, v.UID); m.byUID[v.UID] != nil {
				m.forget(m.byUID[v.UID])
			}
		}
	}
	if before.Function != after.Function {
		if m.applyFunction(key, after.Function); before.Function != nil && after.Function != nil && sameSpec(before.Function, after.Function) {
			return
		}
	}
	m.pin(referrer{"Function", key}, mentionsIn(after)...)
	m.noteAliases(key, before, after)
	m.tendVersions(key)
}

// mentionsIn lists the versions that a function's aliases and destinations name.
func mentionsIn(family *resolver.Family) (names []string) {
	for _, alias := range family.Aliases {
		if names = append(names, alias.Spec.Version, alias.Spec.SecondaryVersion); family.Primary(alias) != nil {
			names = append(names, family.Primary(alias).Name)
		}
	}
	if family.Function != nil {
		for _, ref := range kinds.Destinations(family.Function) {
			names = append(names, ref.Version)
		}
	}
	return names
}

// tendVersions makes a function of each version that is in use, and has the stored versions brought into line.
func (m *Manager) tendVersions(key mirror.Key) {
	if !m.running() {
		return
	}
	family := m.families.Family(key)
	for _, v := range family.Versions {
		if !family.Owns(v) || v.Invalid != nil {
			continue
		}
		m.versionOwners[v.UID] = key
		if fn := m.byUID[v.UID]; fn != nil {
			if pinned := m.isPinned(v); pinned != fn.pinned {
				fn.pinned = pinned
				m.serve(fn)
			}
		} else if m.isPinned(v) || m.isWanted(v.UID) {
			m.serve(m.revive(key, v))
		}
	}
	if fn := m.functions[key]; fn != nil {
		m.notePublished(fn, family)
	}
	m.publisher.Add(key)
}

func (m *Manager) isWanted(uid k8stypes.UID) bool {
	for _, r := range m.routers {
		if _, wanted := r.wants[uid]; wanted {
			return true
		}
	}
	return false
}

// lessor returns the function or the version that routers know by a UID, or nil.
func (m *Manager) lessor(uid k8stypes.UID) *function {
	if key, isVersion := m.versionOwners[uid]; isVersion && m.byUID[uid] == nil {
		for _, v := range m.families.Family(key).Versions {
			if v.UID == uid {
				m.revive(key, v)
			}
		}
	}
	return m.byUID[uid]
}

// revive makes a version a function that can have instances.
func (m *Manager) revive(key mirror.Key, v *resolver.Version) *function {
	fn := &function{key: key, uid: v.UID, stored: v.Function(), version: v, pinned: m.isPinned(v), tally: m.functions[key].tally}
	m.byUID[v.UID] = fn
	m.replan(fn)
	return fn
}
