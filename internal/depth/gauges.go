package depth

import (
	"context"
	"errors"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/fission-bundle/internal/async"
	"example.com/fission-bundle/types"
)

type gauges struct {
	up                                         *prometheus.Desc
	backlog, messages, failed, bytes, maxBytes *prometheus.Desc
	calls, letters                             *prometheus.Desc
}

func newGauges() gauges {
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, labels, nil)
	}
	topic, function := []string{"topic_namespace", "topic_name"}, []string{"function_namespace", "function_name"}
	return gauges{
		up:       describe("fission_broker_up", "1 if all topics and queues could be read."),
		backlog:  describe("fission_topic_backlog", "Messages that a trigger has yet to finish.", append(topic, "trigger_name")...),
		messages: describe("fission_topic_messages", "Messages that a topic holds, with those that are only history.", topic...),
		failed:   describe("fission_topic_failed_messages", "Those of them that record a failure.", topic...),
		bytes:    describe("fission_topic_bytes", "What a topic holds.", topic...),
		maxBytes: describe("fission_topic_max_bytes", "What it can hold.", topic...),
		calls:    describe("fission_async_queue_depth", "Queued calls that have not ended.", function...),
		letters:  describe("fission_dead_letters", "Calls and messages that were given up, and are kept.", function...),
	}
}

func (g *gauges) all() []*prometheus.Desc {
	return []*prometheus.Desc{g.up, g.backlog, g.messages, g.failed, g.bytes, g.maxBytes, g.calls, g.letters}
}

type reading struct{ metrics []prometheus.Metric }

func (r *reading) add(gauge *prometheus.Desc, value uint64, labels ...string) {
	// Only a stream that is not the platform's doing can have a name that is no label.
	if metric, err := prometheus.NewConstMetric(gauge, prometheus.GaugeValue, float64(value), labels...); err == nil {
		r.metrics = append(r.metrics, metric)
	}
}

func (c *Collector) readTopics(ctx context.Context, r *reading) error {
	all, err := c.config.Topics.List(ctx, "")
	for _, topic := range all {
		r.add(c.gauges.messages, topic.Messages, topic.Namespace, topic.Name)
		r.add(c.gauges.failed, topic.Failed, topic.Namespace, topic.Name)
		r.add(c.gauges.bytes, topic.Bytes, topic.Namespace, topic.Name)
		r.add(c.gauges.maxBytes, uint64(max(topic.MaxBytes, 0)), topic.Namespace, topic.Name)
		for trigger, backlog := range topic.Backlog {
			r.add(c.gauges.backlog, backlog, topic.Namespace, topic.Name, trigger)
		}
	}
	return err
}

func (c *Collector) readQueues(ctx context.Context, r *reading) error {
	calls, callsErr := c.config.Queue.Backlog(ctx)
	c.addByFunction(r, c.gauges.calls, calls)
	letters, lettersErr := c.letters.Take(ctx, c.config.Queue)
	c.addByFunction(r, c.gauges.letters, letters)
	return errors.Join(callsErr, lettersErr)
}

// addByFunction sums what deleted functions have left under an empty name, since that still takes room.
func (c *Collector) addByFunction(r *reading, gauge *prometheus.Desc, counts async.Counts) {
	shown := async.Counts{}
	for function, count := range counts {
		if c.functions.Check(function.Namespace, &types.FunctionReference{Name: function.Name}) != nil {
			function.Name = ""
		}
		shown[function] += count
	}
	for function, count := range shown {
		r.add(gauge, count, function.Namespace, function.Name)
	}
}
