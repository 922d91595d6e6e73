package poolmgr

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/fission-bundle/internal/mirror"
)

// tally is what has been counted of a function.
type tally struct {
	coldStarts, coldStartErrors, failures int
	coldStartTime                         [phases]time.Duration
}

// metrics reads the manager's state when it is scraped, so series end with what they describe.
type metrics struct {
	manager *Manager

	leader, allInstances, maxInstances, routers                   *prometheus.Desc
	coldStarts, coldStartErrors, coldSeconds, instances, failures *prometheus.Desc
	poolSize, runtimes, startErrors                               *prometheus.Desc
	descs                                                         []*prometheus.Desc
	// phases is by environment. By function, it would be sixty series for each.
	phases *prometheus.HistogramVec
}

func newMetrics(manager *Manager) *metrics {
	const function, environment = "function", "environment"
	x := &metrics{manager: manager}
	own := func(name, help string, labels ...string) *prometheus.Desc {
		x.descs = append(x.descs, prometheus.NewDesc("fission_"+name, help, labels, nil))
		return x.descs[len(x.descs)-1]
	}
	of := func(kind, name, help string, labels ...string) *prometheus.Desc {
		return own(kind+"_"+name, help, append([]string{kind + "_namespace", kind + "_name"}, labels...)...)
	}
	x.leader = own("poolmgr_leader", "Whether this pool manager is in charge of instances.")
	x.allInstances = own("poolmgr_instances", "All instances, warm and starting ones included.")
	x.maxInstances = own("poolmgr_max_instances", "The limit on all instances together.")
	x.routers = own("poolmgr_routers", "Routers that are connected.")
	x.coldStarts = of(function, "cold_starts_total", "Attempts to load the function into a runtime.")
	x.coldStartErrors = of(function, "cold_start_errors_total", "Attempts to load the function that failed.")
	x.coldSeconds = of(function, "cold_start_seconds_total", "Time that cold starts have taken.", "phase")
	x.instances = of(function, "instances", "Instances that hold the function.", "state")
	x.failures = of(function, "instance_failures_total", "Instances that ended unasked, or were killed for a fault.")
	x.poolSize = of(environment, "pool_size", "Warm runtimes that the environment should have.")
	x.runtimes = of(environment, "runtimes", "Runtimes that hold no function yet.", "state")
	x.startErrors = of(environment, "start_errors_total", "Runtimes that did not start.")
	x.phases = prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "fission_cold_start_duration_seconds", Help: "Time that a successful cold start took, in each phase and in total.",
		Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 120},
	}, []string{"environment_namespace", "environment_name", "phase"})
	return x
}

func phaseLabels() [phases]string { return [...]string{"runtime", "fetch", "load"} }

// countColdStart is called under the manager's lock, as is forgetEnvironment. An environment's
// deletion ends its functions' loading, so none is counted afterwards.
func (x *metrics) countColdStart(fn *function, start *coldStart, failed bool) {
	fn.tally.coldStarts++
	for phase, took := range start.took {
		fn.tally.coldStartTime[phase] += took
	}
	if failed {
		fn.tally.coldStartErrors++
		return
	}
	env := start.environment
	for phase, label := range phaseLabels() {
		x.phases.WithLabelValues(env.Namespace, env.Name, label).Observe(start.took[phase].Seconds())
	}
	x.phases.WithLabelValues(env.Namespace, env.Name, "total").Observe(start.total().Seconds())
}

func (x *metrics) forgetEnvironment(key mirror.Key) {
	x.phases.DeletePartialMatch(prometheus.Labels{"environment_namespace": key.Namespace, "environment_name": key.Name})
}

// census is a copy of what there is to tell, so that a scrape holds the manager's lock for little time.
type census struct {
	instances, routers int
	functions          map[mirror.Key]*functionCensus
	pools              map[mirror.Key]poolCensus
}

type functionCensus struct {
	tally
	instances [handedOver + 1]int
}

type poolCensus struct{ size, warm, starting, startErrors int }

// takeCensus returns nil unless the manager is in charge. It leaves out functions that have never had an instance.
func (m *Manager) takeCensus() *census {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.running() {
		return nil
	}
	c := &census{
		instances: len(m.instances) + m.starting, routers: m.connectedRouters(),
		functions: map[mirror.Key]*functionCensus{}, pools: map[mirror.Key]poolCensus{},
	}
	for key, fn := range m.functions {
		if *fn.tally != (tally{}) {
			c.functions[key] = &functionCensus{tally: *fn.tally}
		}
	}
	for inst := range m.instances {
		if fn := inst.fn; fn != nil && !fn.deleted {
			if c.functions[fn.key] == nil {
				c.functions[fn.key] = &functionCensus{}
			}
			c.functions[fn.key].instances[inst.state]++
		}
	}
	for key, p := range m.pools {
		c.pools[key] = poolCensus{p.size(), len(p.spares), p.starting, p.startErrors}
	}
	return c
}

func (x *metrics) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range x.descs {
		out <- desc
	}
	x.phases.Describe(out)
}

func (x *metrics) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	counter := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, value, labels...)
	}
	c := x.manager.takeCensus()
	if c == nil {
		gauge(x.leader, 0)
		return
	}
	gauge(x.leader, 1)
	gauge(x.allInstances, c.instances)
	gauge(x.maxInstances, x.manager.config.MaxInstances)
	gauge(x.routers, c.routers)
	for key, fn := range c.functions {
		counter(x.coldStarts, float64(fn.coldStarts), key.Namespace, key.Name)
		counter(x.coldStartErrors, float64(fn.coldStartErrors), key.Namespace, key.Name)
		counter(x.failures, float64(fn.failures), key.Namespace, key.Name)
		for phase, label := range phaseLabels() {
			counter(x.coldSeconds, fn.coldStartTime[phase].Seconds(), key.Namespace, key.Name, label)
		}
		gauge(x.instances, fn.instances[loading], key.Namespace, key.Name, "loading")
		gauge(x.instances, fn.instances[ready], key.Namespace, key.Name, "ready")
		gauge(x.instances, fn.instances[draining], key.Namespace, key.Name, "draining")
	}
	for key, p := range c.pools {
		gauge(x.poolSize, p.size, key.Namespace, key.Name)
		gauge(x.runtimes, p.warm, key.Namespace, key.Name, "warm")
		gauge(x.runtimes, p.starting, key.Namespace, key.Name, "starting")
		counter(x.startErrors, float64(p.startErrors), key.Namespace, key.Name)
	}
	x.phases.Collect(out)
}
