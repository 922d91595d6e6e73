package poolmgr

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/resolver"
	"example.com/fission-bundle/types"
)

const maxAliasHistory = 10

func (m *Manager) noteAliases(function mirror.Key, before, after *resolver.Family) {
	for _, alias := range before.Aliases {
		delete(m.aliasOwners, mirror.Key{Namespace: alias.Namespace, Name: alias.Name})
	}
	for _, alias := range after.Aliases {
		m.aliasOwners[mirror.Key{Namespace: alias.Namespace, Name: alias.Name}] = function
	}
	m.reviewAliases(function)
}

func (m *Manager) reviewAliases(function mirror.Key) {
	for _, alias := range m.families.Family(function).Aliases {
		m.status.aliases.Review(mirror.Key{Namespace: alias.Namespace, Name: alias.Name})
	}
}

func (m *Manager) assessAlias(key mirror.Key) *mirror.Assessment[*types.FunctionAlias] {
	m.mu.Lock()
	defer m.mu.Unlock()
	function := m.aliasOwners[key]
	family := m.families.Family(function)
	alias := family.Alias(key.Name)
	if alias == nil {
		return nil
	}
	problem := m.families.Check(key.Namespace, &types.FunctionReference{Name: function.Name, Alias: key.Name})
	conditions := []metav1.Condition{mirror.Condition(types.ConditionReady, cmp.Or(problem, m.problemBehind(family, alias))), mirror.Condition(types.ConditionResolved, problem)}
	version := family.Primary(alias)
	if version == nil {
		return &mirror.Assessment[*types.FunctionAlias]{Object: alias.FunctionAlias, Conditions: conditions}
	}
	if p, then := m.pools[environmentKey(version.Function())], version.Spec.EnvRuntimeImage; p != nil && then != "" && then != p.env.Spec.Runtime.Image {
		conditions = append(conditions, metav1.Condition{
			Type: types.ConditionEnvDrift, Status: metav1.ConditionTrue, Reason: types.ReasonImageChanged,
			Message: fmt.Sprintf("%s was published on image %s, and environment %q now has %s", version.Name, then, p.key.Name, p.env.Spec.Runtime.Image),
		})
	}
	return &mirror.Assessment[*types.FunctionAlias]{
		Object: alias.FunctionAlias, Conditions: conditions,
		Amend: func(written *types.FunctionAlias) { noteSwitch(&written.Status, family, version.Name) },
	}
}

// problemBehind is why a version that an alias leads to cannot run, or may not after a restart. It is nil if all can.
func (m *Manager) problemBehind(family *resolver.Family, alias *resolver.Alias) *mirror.Problem {
	for _, v := range []*resolver.Version{family.Primary(alias), family.Version(alias.Spec.SecondaryVersion)} {
		if v == nil || m.byUID[v.UID] == nil {
			continue
		}
		fn := m.byUID[v.UID]
		problem, _ := fn.health()
		if upToDate, _ := fn.upToDate(); upToDate.Status == metav1.ConditionFalse {
			problem = &mirror.Problem{Reason: upToDate.Reason, Message: upToDate.Message}
		}
		if problem != nil {
			return &mirror.Problem{Reason: problem.Reason, Message: v.Name + ": " + problem.Message}
		}
	}
	return nil
}

func noteSwitch(status *types.FunctionAliasStatus, family *resolver.Family, to string) {
	if from := status.ResolvedVersion; from != "" && from != to {
		left := types.AliasTarget{Version: from, SwitchedAt: metav1.Now()}
		if v := family.Version(from); v != nil {
			left.PackageDigest = v.Spec.PackageDigest
		}
		status.History = append(status.History, left)
		status.History = slices.Delete(status.History, 0, max(0, len(status.History)-maxAliasHistory))
	}
	status.ResolvedVersion = to
}
