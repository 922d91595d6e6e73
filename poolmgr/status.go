package poolmgr

import (
	"cmp"
	"context"
	"maps"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/types"
)

// reporters write the statuses that the pool manager owns.
type reporters struct {
	environments *mirror.Reporter[*types.Environment]
	packages     *mirror.Reporter[*types.Package]
	functions    *mirror.Reporter[*types.Function]
}

func newReporters(m *Manager) reporters {
	return reporters{
		environments: mirror.NewReporter(m.config.Mirror, m.assessEnvironment),
		packages:     mirror.NewReporter(m.config.Mirror, m.assessPackage),
		functions:    mirror.NewReporter(m.config.Mirror, m.assessFunction),
	}
}

func (r reporters) start(ctx context.Context, tasks *sync.WaitGroup) {
	tasks.Go(func() { r.environments.Run(ctx) })
	tasks.Go(func() { r.packages.Run(ctx) })
	tasks.Go(func() { r.functions.Run(ctx) })
}

// ReviewEnvironments is for a runner whose caveats have changed.
func (m *Manager) ReviewEnvironments() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for key := range m.pools {
		m.status.environments.Review(key)
	}
}

func (m *Manager) assessEnvironment(key mirror.Key) *mirror.Assessment[*types.Environment] {
	m.mu.Lock()
	defer m.mu.Unlock()
	p := m.pools[key]
	if p == nil || !p.checked {
		return nil
	}
	ignored := mirror.Ignored(m.config.Runner.Ignored(p.env))
	for _, skipped := range p.configuration.Skipped {
		ignored[skipped] = true
	}
	conditions := append([]metav1.Condition{mirror.Condition(types.ConditionReady, p.problem())}, m.config.Runner.Caveats(p.template())...)
	return &mirror.Assessment[*types.Environment]{
		Object:     p.env,
		Conditions: ignored.After(conditions...),
	}
}

func (m *Manager) assessFunction(key mirror.Key) *mirror.Assessment[*types.Function] {
	m.mu.Lock()
	defer m.mu.Unlock()
	fn := m.functions[key]
	if fn == nil || fn.pool != nil && fn.pool.owner != nil && !fn.pool.checked {
		return nil
	}
	problem, ailment := fn.problem(), fn.killed
	switch {
	case problem != nil:
	case fn.count(ready) > 0: // It serves, even if it cannot grow.
		problem, ailment = fn.loadFailure.problem, cmp.Or(fn.pool.problemForFunctions(), fn.killed)
	default:
		problem = cmp.Or(fn.pool.problemForFunctions(), fn.loadFailure.problem)
	}
	conditions := []metav1.Condition{mirror.Condition(types.ConditionReady, problem)}
	if !fn.isImage() {
		conditions = append(conditions, mirror.Condition(types.ConditionPackageReady, fn.packageProblem()))
	}
	if ailment != nil {
		conditions = append(conditions, mirror.Condition(types.ConditionInstancesHealthy, ailment))
	}
	if fn.environment != nil && fn.invalid == nil && !fn.isImage() { // Even while it waits for a secret or a build.
		conditions = append(conditions, m.config.Runner.Caveats(runner.Template{Environment: fn.environment.env, Function: fn.object})...)
	}
	ignored := ignoredFields(fn.object)
	maps.Copy(ignored, m.config.Runner.IgnoredOf(fn.object))
	for _, skipped := range fn.configuration.Skipped {
		ignored[skipped] = true
	}
	return &mirror.Assessment[*types.Function]{Object: fn.object, Conditions: ignored.After(conditions...)}
}

// reportedKill is what an earlier pool manager knew of a kill.
func reportedKill(fn *types.Function) *mirror.Problem {
	was := meta.FindStatusCondition(fn.Status.Conditions, types.ConditionInstancesHealthy)
	if was == nil || was.Reason != types.ReasonOOMKilled || was.ObservedGeneration != fn.Generation {
		return nil
	}
	return &mirror.Problem{Reason: was.Reason, Message: was.Message}
}

func ignoredFields(fn *types.Function) mirror.Ignored {
	const noFollowing = "fission.io/disable-package-auto-follow"
	spec, strategy := &fn.Spec, &fn.Spec.InvokeStrategy.ExecutionStrategy
	return mirror.Ignored{
		"metadata.annotations[" + noFollowing + "]": fn.Annotations[noFollowing] == "true",

		"versioning":                     spec.Versioning != nil,
		"state":                          spec.State != nil,
		"tool":                           spec.Tool != nil,
		"provisionedConcurrency.windows": spec.ProvisionedConcurrency != nil && len(spec.ProvisionedConcurrency.Windows) > 0,

		"InvokeStrategy.ExecutionStrategy.TargetCPUPercent": strategy.TargetCPUPercent > 0,
		"InvokeStrategy.ExecutionStrategy.hpaMetrics":       len(strategy.Metrics) > 0,
		"InvokeStrategy.ExecutionStrategy.hpaBehavior":      strategy.Behavior != nil,
	}
}
