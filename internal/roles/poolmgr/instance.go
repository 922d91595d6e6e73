package poolmgr

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/redact"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/types"
)

const (
	// maxLoadBackoff is the longest that a failure to load stands in for a new attempt.
	maxLoadBackoff = time.Minute
	// maxMisses is how many dead runtimes in a row pass for bad luck.
	maxMisses = 16
	// steadyAge is the age at which an instance's end is no longer part of a crash loop.
	steadyAge = 30 * time.Second
)

// state is a stage in the life of an instance. It only moves forwards.
type state int

const (
	warm state = iota
	loading
	ready
	draining // It has loans out, and gets no more.
	stopping
	handedOver // It is the next leader's.
)

// urgency is the longest that a retired instance may take to exit, whatever its environment allows.
type urgency time.Duration

const (
	gracefully = urgency(1<<63 - 1)
	inHaste    = urgency(2 * time.Second)
	atOnce     = urgency(0)
)

// instance is a started runtime.
type instance struct {
	runner.Instance
	pool    *pool
	state   state
	started time.Time
	// sensitive are the values of the secrets that it may know, and so may put in its errors.
	sensitive []string

	// These are set from loading on.
	fn        *function
	revision  string
	abortLoad context.CancelFunc
	loans     []*loan
	// lastUsed is the latest time at which it is known to have been in use, or became ready.
	lastUsed time.Time
	loaded   time.Time
	// inherited counts the slots that routers have said an earlier leader lent them.
	inherited int

	urgency urgency
	// spent marks an instance that is counted in its function's spent.
	spent bool
	// fault is what a router found wrong with it.
	fault string
}

// enrol follows an instance to its end.
func (m *Manager) enrol(started runner.Instance, p *pool, at time.Time) *instance {
	inst := &instance{Instance: started, pool: p, started: at, sensitive: p.sensitive()}
	m.instances.Insert(inst)
	m.tasks.Go(func() {
		if inst.AwaitNotice() {
			m.event(func() { m.replace(inst, gracefully) })
		}
		how := inst.Wait()
		m.mu.Lock()
		sensitive := inst.sensitive
		m.mu.Unlock()
		how = redact.Error(how, sensitive) // Large secrets take a while, so not under the lock.
		m.event(func() { m.ended(inst, how) })
	})
	return inst
}

// idle reports whether the instance is ready, and had no request when routers last reported.
func (inst *instance) idle() bool {
	return inst.state == ready && !slices.ContainsFunc(inst.loans, func(l *loan) bool { return l.busy })
}

// specialize loads a function into a warm runtime.
func (m *Manager) specialize(fn *function, inst *instance) {
	start := fn.beginColdStart(inst, time.Now())
	inst.pool.spares = remove(inst.pool.spares, inst)
	m.delayRefill(inst.pool, refillDelay)
	inst.state, inst.fn, inst.revision = loading, fn, fn.revision
	fn.instances = append(fn.instances, inst)
	configuration := fn.configuration
	ours := inst.pool.env != nil && !inst.Endpoint().Reloadable
	if ours {
		configuration = m.withFunctionAPI(fn, configuration)
	}
	inst.sensitive = configuration.Sensitive

	limit := fn.object.Spec.LoadTimeout()
	ctx, abort := context.WithTimeoutCause(m.life, limit,
		fmt.Errorf("the code did not load within %v; make it start faster, or raise --specializationtimeout", limit))
	inst.abortLoad = abort
	request := runner.Specialization{
		Load: types.FunctionLoadRequest{
			FunctionName: fn.object.Spec.Package.FunctionName,
			FunctionMetadata: &metav1.ObjectMeta{
				Name: fn.key.Name, Namespace: fn.key.Namespace, UID: fn.object.UID,
				ResourceVersion: fn.object.ResourceVersion, Generation: fn.object.Generation, Labels: fn.object.Labels,
			},
		},
		Revision:  fn.revision,
		Sensitive: configuration.Sensitive,
		OnLoad:    start.noteLoad,
	}
	if env := inst.pool.env; env != nil {
		request.Load.EnvVersion, request.KeepArchive, request.Deployment = env.Spec.Version, env.Spec.KeepArchive, fn.code.object.Spec.Deployment
		request.Origin = fn.code.digest
		request.Secrets, request.Configs = configuration.Secrets, configuration.Configs
		if ours { // Any other runtime was started with them.
			request.Load.Variables = configuration.Variables
		}
	}
	m.tasks.Go(func() {
		defer abort()
		var err error
		if request.Deployment.URL != "" {
			request.Deployment, err = m.config.Link(request.Deployment)
		}
		if err == nil {
			err = redact.Error(inst.Specialize(ctx, request), configuration.Sensitive)
		}
		start.finish(time.Now())
		m.event(func() { m.finishLoading(inst, start, err) })
		start.trace(m.config.Tracer, err != nil)
	})
}

func (m *Manager) finishLoading(inst *instance, start *coldStart, err error) {
	if inst.state != loading || !m.running() {
		return
	}
	fn := inst.fn
	defer m.serve(fn)
	if err == nil && !m.instances.Has(inst) {
		err = errors.New("the runtime ended as soon as it had loaded the code")
	}
	if err == nil {
		m.metrics.countColdStart(fn, start, false)
		inst.state, inst.loaded, inst.lastUsed = ready, time.Now(), time.Now()
		if fn.loadFailure.problem != nil {
			m.reviewFunction(fn)
		}
		fn.loadFailure = loadFailure{}
		return
	}
	m.retire(inst, atOnce)
	if errors.Is(err, runner.ErrAlreadyDead) && fn.loadFailure.misses < maxMisses {
		fn.loadFailure.misses++
		return
	}
	m.metrics.countColdStart(fn, start, true)
	if fn.loadFailure.problem == nil && fn.replaces == nil {
		m.config.Log.Warn("a function's code did not load", "function", fn.key.String(), "error", err, "see", fn.logsCommand())
	}
	fn.loadFailure.problem = problemOf(err, types.ReasonLoadFailed)
	fn.loadFailure.fail(maxLoadBackoff)
	m.reviewFunction(fn)
}

// retire takes an instance out of service. It is stopped once routers have returned its loans, so
// no request is cut short.
func (m *Manager) retire(inst *instance, within urgency) {
	switch inst.state {
	case warm:
		inst.pool.spares = remove(inst.pool.spares, inst)
	case loading:
		inst.abortLoad()
		within = atOnce
		fallthrough
	case ready:
		inst.fn.instances = remove(inst.fn.instances, inst)
	case draining, stopping:
		if within >= inst.urgency {
			return
		}
	case handedOver:
		return
	}
	inst.state, inst.urgency = draining, within
	inst.recallLoans()
	m.stopIfDrained(inst)
}

// replace retires an instance, and sees to another if its function needs one.
func (m *Manager) replace(inst *instance, within urgency) {
	m.retire(inst, within)
	if inst.fn != nil {
		m.serve(inst.fn)
	}
}

func (m *Manager) stopIfDrained(inst *instance) {
	if inst.state != draining || len(inst.loans) > 0 {
		return
	}
	inst.state = stopping
	if inst.spent {
		inst.spent = false
		inst.fn.spent--
	}
	if grace := min(inst.pool.template().GracePeriod(), time.Duration(inst.urgency)); grace > 0 {
		inst.Terminate(grace)
	} else {
		inst.Kill()
	}
}

// ended handles the end of an instance, whoever caused it.
func (m *Manager) ended(inst *instance, how error) {
	m.instances.Delete(inst)
	switch {
	case inst.state == handedOver:
		return
	case inst.state == loading:
		return // Its loading ends too, with the reason.
	case inst.state == warm:
		m.config.Log.Warn("a warm runtime ended", "instance", inst.Name(), "how", how)
		m.delayRefill(inst.pool, time.Second)
	case inst.fault != "":
		inst.fn.tally.failures++
		m.config.Log.Warn("an instance failed", "function", inst.fn.key.String(), "instance", inst.Name(), "fault", inst.fault, "how", how, "see", inst.fn.logsCommand())
	case inst.state == ready:
		inst.fn.tally.failures++
		m.config.Log.Warn("an instance ended", "function", inst.fn.key.String(), "instance", inst.Name(), "how", how, "see", inst.fn.logsCommand())
		if time.Since(inst.loaded) > steadyAge {
			inst.fn.crashes = backoff{}
		} else {
			inst.fn.crashes.fail(maxLoadBackoff)
		}
	}
	if fn, end := inst.fn, problemOf(how, ""); end.Reason != "" && fn != nil && inst.revision == fn.revision {
		fn.killed = end
		m.reviewFunction(fn)
	}
	m.replace(inst, atOnce)
}

func remove[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}
