package poolmgr

import (
	"maps"
	"slices"

	"example.com/fission-bundle/internal/configure"
	"example.com/fission-bundle/internal/functionapi"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

// followSources keeps up with the secrets or the config maps, so that a cold start reads no store.
func followSources[T interface {
	types.Object
	comparable
}](m *Manager) {
	mirror.Follow(m.view, func(key mirror.Key, object T) {
		m.event(func() {
			source := configure.SourceOf[T](key.Namespace, key.Name)
			if object == *new(T) {
				m.sources.Remove(source)
			} else {
				m.sources.Put(source, object)
			}
			m.reconfigure(source)
		})
	})
}

// reconfigure follows a change to a source. Only what it makes a difference to is restarted.
func (m *Manager) reconfigure(source configure.Source) {
	for _, p := range m.poolsUsing(source) {
		m.reviseEnvironment(p.key, p.env)
	}
	m.resolveAll(m.bySource[source])
}

func (m *Manager) poolsUsing(source configure.Source) (pools []*pool) {
	for _, p := range m.pools {
		if slices.ContainsFunc(configure.EnvironmentUses(p.env), func(use configure.Use) bool { return use.Source == source }) {
			pools = append(pools, p)
		}
	}
	return pools
}

// withFunctionAPI adds the variables with which a function publishes, and calls others.
func (m *Manager) withFunctionAPI(fn *function, configuration configure.Configuration) configure.Configuration {
	if m.config.FunctionAPI == "" {
		return configuration
	}
	key, _ := m.sources.Key()
	token := functionapi.Caller{Namespace: fn.key.Namespace, Name: fn.key.Name, UID: fn.object.UID}.Token(key)
	variables := map[string]string{functionapi.URLVariable: m.config.FunctionAPI, functionapi.TokenVariable: token}
	maps.Copy(variables, configuration.Variables)
	configuration.Variables, configuration.Sensitive = variables, append(slices.Clip(configuration.Sensitive), functionapi.Signature(token))
	return configuration
}

// sensitive are the values of secrets that a pool's runtimes may be started with.
func (p *pool) sensitive() []string {
	if p.owner != nil {
		return p.owner.configuration.Sensitive
	}
	return p.configuration.Sensitive
}
