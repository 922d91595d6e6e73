package bundle

import (
	"context"

	"golang.org/x/sync/errgroup"

	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/depth"
	"example.com/fission-bundle/internal/dispatcher"
	"example.com/fission-bundle/internal/roles/triggers/kubewatcher"
	"example.com/fission-bundle/internal/roles/triggers/mqt"
	"example.com/fission-bundle/internal/roles/triggers/timer"
)

func (c *Config) runsTriggers() bool {
	return c.runs(Timer) || c.runs(MessageQueueTriggers) || c.runs(KubeWatcher)
}

// wireTriggers adds the roles that call functions by themselves. They are one stage, so that they
// stop taking work together, and as soon as the bundle is told to stop.
func (b *bundle) wireTriggers(context.Context) error {
	if !b.runsTriggers() {
		return nil
	}
	courier := delivery.NewCourier(b.patience, b.routerListener, b.roleToken)
	courier.Tracer = b.tracer
	b.atExit(courier.Close)
	roles, err := b.triggerRoles(courier)
	b.addInstant("triggers", func(ctx context.Context) error {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		group, ctx := errgroup.WithContext(ctx)
		for _, run := range roles {
			group.Go(func() error { return run(ctx) })
		}
		select {
		case <-b.leaving:
			stop()
		case <-ctx.Done():
		}
		return group.Wait()
	})
	return err
}

func (b *bundle) triggerRoles(courier *delivery.Courier) (roles []func(context.Context) error, err error) {
	if b.runs(Timer) {
		roles = append(roles, timer.New(timer.Config{Mirror: b.mirror, Courier: courier, Client: b.client, Metrics: b.metrics, Log: b.Log}).Run)
	}
	if b.runs(MessageQueueTriggers) {
		roles = append(roles, mqt.New(mqt.Config{
			Mirror: b.mirror, Courier: courier, Client: b.client, Broker: b.broker, Topics: b.topics, DeadLetters: b.calls, Metrics: b.metrics, Log: b.Log,
		}).Run, dispatcher.New(dispatcher.Config{
			Mirror: b.mirror, Courier: courier, Client: b.client, Queue: b.calls, Topics: b.topics, Metrics: b.metrics, Log: b.Log,
		}).Run)
		depths := depth.New(depth.Config{Mirror: b.mirror, Topics: b.topics, Queue: b.calls, Log: b.Log})
		b.metrics.MustRegister(depths)
		roles = append(roles, depths.Run)
	}
	if b.runs(KubeWatcher) {
		config := kubewatcher.Config{
			Mirror: b.mirror, Courier: courier, Client: b.client, Cluster: b.cluster, Broker: b.broker, DeadLetters: b.calls, Metrics: b.metrics, Log: b.Log,
		}
		if b.cluster != nil {
			config.Campaign, err = b.campaignFor(kubeWatcherLease)
		}
		roles = append(roles, kubewatcher.New(config).Run)
	}
	return roles, err
}
