package buildermgr

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/internal/buildstate"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

// maxAttempts ends the loop that a build would cause by bringing down the process that runs it.
const maxAttempts = 3

// sighting is a state of a package.
type sighting struct {
	stored *types.Package
	// current is worked out once, since a long queue is gone through often.
	current func() *types.Package
	warned  bool
}

func sight(pkg *types.Package) *sighting {
	return &sighting{stored: pkg, current: sync.OnceValue(func() *types.Package { return buildstate.Current(pkg) })}
}

// workThroughAgenda reports whether anything is left on it.
func (m *Manager) workThroughAgenda(term context.Context, builds *sync.WaitGroup) bool {
	m.mu.Lock()
	keys := slices.Clone(m.agenda)
	m.mu.Unlock()
	read := map[*types.Environment]variables{}
	variablesOf := func(env *types.Environment) variables {
		if _, known := read[env]; !known {
			read[env] = readVariables(term, m.config.Client, env)
		}
		return read[env]
	}
	for _, key := range keys {
		m.mu.Lock()
		seen, running := m.packages[key], m.builds[key]
		m.mu.Unlock()
		done := true
		if running != nil && (seen == nil || !running.owns(seen.current())) {
			wake(running.doubted)
		} else if running == nil && seen != nil {
			done = m.attend(term, seen, variablesOf, builds)
		}
		m.mu.Lock()
		if done && m.packages[key] == seen && (running == nil || m.builds[key] == running) {
			m.unschedule(key)
		}
		m.mu.Unlock()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.agenda) > 0
}

// attend takes the next step for a package that has no build running here. It reports whether the
// package can leave the agenda. A state that is out of date does no harm: its write is a conflict.
func (m *Manager) attend(term context.Context, seen *sighting, variablesOf func(*types.Environment) variables, builds *sync.WaitGroup) (done bool) {
	key := mirror.Key{Namespace: seen.stored.Namespace, Name: seen.stored.Name}
	m.mu.Lock()
	env := m.environments[mirror.Key{Namespace: key.Namespace, Name: seen.stored.Spec.Environment.Name}]
	hasRoom := len(m.builds) < m.config.MaxBuilds
	m.mu.Unlock()
	pkg := *seen.current()
	pkg.Status = *pkg.Status.DeepCopy()
	var given variables
	obstacle := buildstate.Obstacle(&pkg, env)
	if obstacle == nil && hasRoom && buildstate.Unfinished(&pkg) {
		given = variablesOf(env)
		obstacle = given.failure
	}
	begun := decide(&pkg, obstacle, hasRoom)

	if !equality.Semantic.DeepEqual(pkg.Status, seen.stored.Status) {
		if _, err := m.config.Client.Packages(key.Namespace).UpdateStatus(term, &pkg); err != nil {
			if !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && term.Err() == nil && !seen.warned {
				seen.warned = true
				m.config.Log.Warn("cannot write the status of a build; retrying", "package", key.String(), "error", err)
			}
			return false
		}
	}
	if begun {
		b := &build{Config: &m.config, pkg: &pkg, env: env, variables: given, doubted: make(chan struct{}, 1)}
		b.output.secrets = given.secrets
		m.mu.Lock()
		defer m.mu.Unlock()
		m.builds[key] = b
		builds.Go(func() {
			began := time.Now()
			ended := b.run(term)
			m.mu.Lock()
			defer m.mu.Unlock()
			m.countBuild(env, ended, time.Since(began))
			delete(m.builds, key)
			m.schedule(key)
		})
	}
	return begun || !buildstate.Unfinished(&pkg)
}

// decide moves a package's status on, and reports whether its build is to begin. One that is said
// to be running was left so by a manager that has died.
func decide(pkg *types.Package, obstacle error, hasRoom bool) (begun bool) {
	switch {
	case !buildstate.Unfinished(pkg):
	case pkg.Status.Build.Attempts >= maxAttempts:
		buildstate.Fail(pkg, fmt.Sprintf("the builder manager died %d times during this build, which may be the cause, as by using up the memory; "+
			"try again with: fission pkg rebuild %s", maxAttempts, buildstate.Flags(pkg)))
	case obstacle != nil:
		buildstate.Hold(pkg, types.ReasonBuildWaiting, obstacle.Error())
	case hasRoom:
		buildstate.Begin(pkg)
		return true
	case pkg.Status.BuildStatus == types.BuildPending: // One that was cut short keeps its count.
		buildstate.Hold(pkg, types.ReasonBuildQueued, "as many builds are running as --max-builds allows")
	}
	return false
}
