package poolmgr

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"example.com/fission-bundle/internal/wire"
)

// followKey treats a new first key as a change to every environment and function. So all instances
// are replaced as in an update, and the new ones have tokens that derive from it.
func (m *Manager) followKey() {
	current := m.config.Key.Current()
	if key, _ := m.sources.Key(); key == current {
		return
	}
	m.sources.Rekey(current)
	for key, p := range maps.Clone(m.pools) {
		m.reviseEnvironment(key, p.env)
	}
	for _, fn := range slices.Collect(maps.Values(m.byUID)) { // Images have no environment.
		m.resolve(fn)
	}
}

// rotationChecks says, while the key is being rotated, whether any instance still needs an earlier one.
func (m *Manager) rotationChecks() []wire.Check {
	m.followKey()
	_, mark := m.sources.Key()
	var behind []string
	for inst := range m.instances {
		if inst.fn != nil && inst.state != stopping && !strings.HasPrefix(inst.revision, revisionRecipe+mark) {
			behind = append(behind, inst.fn.key.String())
		}
	}
	slices.Sort(behind)
	behind = slices.Compact(behind)
	check := wire.Check{Name: "role token", Healthy: true}
	switch count := len(m.config.Key.All()); {
	case len(behind) > 0:
		check.Detail = fmt.Sprintf("instances from before the rotation still run for %.200s", strings.Join(behind, ", "))
	case count > 1:
		check.Detail = fmt.Sprintf("%d are accepted, and every instance has the first", count)
	default:
		return nil
	}
	return []wire.Check{check}
}
