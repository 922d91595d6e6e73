package poolmgr

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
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
	aliases      *mirror.Reporter[*types.FunctionAlias]
}

func newReporters(m *Manager) reporters {
	return reporters{
		environments: mirror.NewReporter(m.config.Mirror, m.assessEnvironment),
		packages:     mirror.NewReporter(m.config.Mirror, m.assessPackage),
		functions:    mirror.NewReporter(m.config.Mirror, m.assessFunction),
		aliases:      mirror.NewReporter(m.config.Mirror, m.assessAlias),
	}
}

func (r reporters) start(ctx context.Context, tasks *sync.WaitGroup) {
	tasks.Go(func() { r.environments.Run(ctx) })
	tasks.Go(func() { r.packages.Run(ctx) })
	tasks.Go(func() { r.functions.Run(ctx) })
	tasks.Go(func() { r.aliases.Run(ctx) })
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

// reviewFunction has the status that tells of a function, a version or a trial written soon.
func (m *Manager) reviewFunction(fn *function) {
	if fn.version != nil {
		m.reviewAliases(fn.key)
	} else {
		m.status.functions.Review(fn.key)
	}
}

func (m *Manager) assessFunction(key mirror.Key) *mirror.Assessment[*types.Function] {
	m.mu.Lock()
	defer m.mu.Unlock()
	fn := m.functions[key]
	if fn == nil || fn.object == nil || len(fn.unpublished) > 0 || fn.pool != nil && fn.pool.owner != nil && !fn.pool.checked {
		return nil
	}
	wanted := &fn.wanted
	problem, ailment := fn.health()
	upToDate, hasServed := fn.upToDate()
	if upToDate.Status == metav1.ConditionFalse && upToDate.Reason != types.ReasonBuildFailed { // That is its package's to tell.
		problem = &mirror.Problem{Reason: upToDate.Reason, Message: upToDate.Message}
	}
	conditions := []metav1.Condition{mirror.Condition(types.ConditionReady, problem)}
	if !wanted.isImage() {
		conditions = append(conditions, mirror.Condition(types.ConditionPackageReady, wanted.packageProblem()))
	}
	if hasServed {
		conditions = append(conditions, upToDate)
	}
	if ailment != nil {
		conditions = append(conditions, mirror.Condition(types.ConditionInstancesHealthy, ailment))
	}
	if wanted.environment != nil && wanted.invalid == nil { // Even while it waits for a secret or a build.
		conditions = append(conditions, m.config.Runner.Caveats(runner.Template{Environment: wanted.environment.env, Function: fn.stored})...)
	}
	ignored := ignoredFields(fn.stored)
	maps.Copy(ignored, m.config.Runner.IgnoredOf(fn.stored))
	for _, skipped := range wanted.configuration.Skipped {
		ignored[skipped] = true
	}
	var serving types.Serving
	if fn.revision != "" {
		if serving = (types.Serving{Version: m.servingVersion(fn), Revision: fn.revision}); fn.environment != nil {
			serving.Environment = runtimePart(fn.environment.env)
		}
	}
	revision := wanted.revision
	return &mirror.Assessment[*types.Function]{
		Object: fn.stored, Conditions: ignored.After(conditions...),
		Amend: func(written *types.Function) { written.Status.Serving, written.Status.Revision = serving, revision },
	}
}

// health is why what serves is not ready, and what ails it if it is.
func (fn *function) health() (problem, ailment *mirror.Problem) {
	switch {
	case fn.revision == "":
		return fn.problem(), fn.killed
	case fn.count(ready) > 0: // It serves, even if it cannot grow.
		return fn.loadFailure.problem, cmp.Or(fn.pool.problemForFunctions(), fn.killed)
	}
	return cmp.Or(fn.pool.problemForFunctions(), fn.loadFailure.problem), fn.killed
}

// upToDate says whether the stored spec is the one that serves. There is no such condition while neither can run.
func (fn *function) upToDate() (condition metav1.Condition, applies bool) {
	if fn.revision == "" && fn.wanted.revision == "" {
		return condition, false
	}
	var why *mirror.Problem
	switch refused := fn.refusals[fn.wanted.revision]; {
	case fn.wanted.revision == "":
		why = fn.explain(fn.wanted.problem())
	case fn.hold != nil:
		why = fn.explain(fn.hold)
	case fn.wanted.revision == fn.revision:
		if code := fn.wanted.code; code != nil && code.build != nil {
			why = fn.explain(code.build)
		}
	case refused != nil:
		why = refused.problem
	default:
		why = &mirror.Problem{Reason: types.ReasonLoading, Message: "the update takes calls once it has loaded"}
	}
	for _, revision := range slices.Sorted(maps.Keys(fn.refusals)) {
		if cause := fn.refusals[revision].cause(); why != nil && !strings.Contains(why.Message, cause) {
			why = &mirror.Problem{Reason: why.Reason, Message: why.Message + servingIsStale + cause}
		}
	}
	condition = mirror.Condition(types.ConditionUpToDate, why)
	if slices.Contains([]string{types.ReasonLoading, types.ReasonBuilding, types.ReasonBuildWaiting}, condition.Reason) {
		condition.Status = metav1.ConditionUnknown
	}
	return condition, true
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

		"versioning.mode":                spec.Versioning != nil && spec.Versioning.Mode == "manual",
		"state":                          spec.State != nil,
		"tool":                           spec.Tool != nil,
		"provisionedConcurrency.windows": spec.ProvisionedConcurrency != nil && len(spec.ProvisionedConcurrency.Windows) > 0,

		"InvokeStrategy.ExecutionStrategy.TargetCPUPercent": strategy.TargetCPUPercent > 0,
		"InvokeStrategy.ExecutionStrategy.hpaMetrics":       len(strategy.Metrics) > 0,
		"InvokeStrategy.ExecutionStrategy.hpaBehavior":      strategy.Behavior != nil,
	}
}
