package canary

import (
	"context"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/fission-bundle/types"
)

// journal logs and counts steps and endings.
type journal struct {
	log     *slog.Logger
	steps   prometheus.Counter
	endings *prometheus.CounterVec
}

func newJournal(log *slog.Logger) *journal {
	j := &journal{
		log:   log,
		steps: prometheus.NewCounter(prometheus.CounterOpts{Name: "fission_canary_steps_total", Help: "Steps that canaries have taken."}),
		endings: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "fission_canary_rollouts_total", Help: "Rollouts that have ended. Those that failed were rolled back.",
		}, []string{"result"}),
	}
	for _, phase := range []string{types.CanarySucceeded, types.CanaryFailed, types.CanaryAborted} {
		j.endings.WithLabelValues(phase)
	}
	return j
}

// note takes a canary from before and after a write of its status.
func (j *journal) note(was, is *types.CanaryConfig) {
	before, r := was.Status.Rollout, is.Status.Rollout
	if before == nil || r == nil || was.Status.Ended() {
		return
	}
	log := j.log.With("namespace", is.Namespace, "canary", is.Name, "route", r.Trigger)
	switch phase := is.Status.Phase; {
	case is.Status.Ended():
		level := slog.LevelWarn
		if phase == types.CanarySucceeded {
			level = slog.LevelInfo
		}
		j.endings.WithLabelValues(phase).Inc()
		log.Log(context.Background(), level, "canary "+phase, "detail", ending(r).Message)
	case r.Step > before.Step:
		j.steps.Inc()
		log.Info("canary took a step", "function", r.NewFunction, "weight", r.Weight, "calls", before.Calls, "failures", before.Failures)
	}
}

func (j *journal) Describe(out chan<- *prometheus.Desc) {
	j.steps.Describe(out)
	j.endings.Describe(out)
}

func (j *journal) Collect(out chan<- prometheus.Metric) {
	j.steps.Collect(out)
	j.endings.Collect(out)
}
