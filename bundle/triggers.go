package bundle

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"example.com/fission-bundle/internal/delivery"
)

func (c *Config) runsTriggers() bool {
	return c.runs(Timer) || c.runs(MessageQueueTriggers) || c.runs(KubeWatcher)
}

// wireTriggers adds the roles that call functions by themselves. They are one stage, so that they
// stop taking work together, and as soon as the bundle is told to stop.
func (b *bundle) wireTriggers(ctx context.Context) error {
	if !b.runsTriggers() {
		return nil
	}
	b.courier = delivery.NewCourier(b.patience, b.routerListener, b.roleToken)
	b.atExit(b.courier.Close)
	for _, wire := range []func(context.Context) error{b.wireTimer, b.wireMessageQueueTriggers, b.wireDispatcher, b.wireKubeWatcher} {
		if err := wire(ctx); err != nil {
			return err
		}
	}
	b.addInstant("triggers", func(ctx context.Context) error {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		group, ctx := errgroup.WithContext(ctx)
		for _, run := range b.triggers {
			group.Go(func() error { return run(ctx) })
		}
		select {
		case <-b.leaving:
			stop()
		case <-ctx.Done():
		}
		return group.Wait()
	})
	return nil
}

func (b *bundle) addTrigger(name string, run func(context.Context) error) {
	b.triggers = append(b.triggers, func(ctx context.Context) error {
		if err := run(ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	})
}
