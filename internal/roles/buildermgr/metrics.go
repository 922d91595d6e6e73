package buildermgr

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

// result is how a build ended.
type result string

const (
	succeeded result = "succeeded"
	failed    result = "failed"
	// superseded is a build whose package has changed or gone, and interrupted one that is left to the next manager.
	superseded  result = "superseded"
	interrupted result = "interrupted"
)

type metrics struct {
	builds   *prometheus.CounterVec
	duration *prometheus.HistogramVec
}

func (m *Manager) registerMetrics() {
	with := promauto.With(m.config.Metrics)
	m.metrics.builds = with.NewCounterVec(prometheus.CounterOpts{Name: "fission_builds_total", Help: "Builds that have ended."},
		[]string{"environment_namespace", "environment_name", "result"})
	m.metrics.duration = with.NewHistogramVec(prometheus.HistogramOpts{
		Name: "fission_build_duration_seconds", Help: "How long builds took to succeed or fail.", Buckets: []float64{.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900},
	}, []string{"environment_namespace", "environment_name"})
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "fission_builds_running", Help: "Builds that are running."}, m.countRunning)
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "fission_builds_waiting", Help: "Packages whose builds have yet to begin."}, m.countWaiting)
}

func (m *Manager) countRunning() float64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return float64(len(m.builds))
}

// countWaiting is zero in a standby, so that replicas add up.
func (m *Manager) countWaiting() (waiting float64) {
	if !m.leading.Load() {
		return 0
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, key := range m.agenda {
		if seen := m.packages[key]; seen != nil && m.builds[key] == nil && seen.current().Status.BuildStatus == types.BuildPending {
			waiting++
		}
	}
	return waiting
}

// countBuild is called under the lock, so that it cannot bring back the series of a deleted environment.
func (m *Manager) countBuild(env *types.Environment, ended result, took time.Duration) {
	if m.environments[mirror.Key{Namespace: env.Namespace, Name: env.Name}] == nil {
		return
	}
	m.metrics.builds.WithLabelValues(env.Namespace, env.Name, string(ended)).Inc()
	if ended == succeeded || ended == failed {
		m.metrics.duration.WithLabelValues(env.Namespace, env.Name).Observe(took.Seconds())
	}
}

// follow starts an environment's counts at zero, so that its first failure is an increase, and removes them with it.
func (m metrics) follow(key mirror.Key, env *types.Environment) {
	if env == nil {
		m.duration.DeleteLabelValues(key.Namespace, key.Name)
	}
	for _, ended := range []result{succeeded, failed, superseded, interrupted} {
		if env == nil {
			m.builds.DeleteLabelValues(key.Namespace, key.Name, string(ended))
		} else {
			m.builds.WithLabelValues(key.Namespace, key.Name, string(ended))
		}
	}
}
