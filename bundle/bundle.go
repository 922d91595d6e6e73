// Package bundle runs any combination of the platform's roles in one process. It is the only place
// where roles meet, and where a backend is chosen.
package bundle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// Run starts the roles and blocks until ctx ends or one of them fails. It then lets requests in
// flight finish, and stops the roles in reverse. The error is nil if ctx was the only cause.
func Run(ctx context.Context, config Config) error {
	if err := config.check(); err != nil {
		return err
	}
	b := newBundle(config.withDefaults())
	defer b.release()
	if err := b.wire(ctx); err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return err
	}
	return b.run(ctx)
}

func (b *bundle) wire(ctx context.Context) error {
	wiring := []func(context.Context) error{
		b.wireTokens,
		b.wireStore,
		b.wireInternalListener,
		b.wireMetrics,
		b.wireMirror,
		b.wireStorage,
		b.wireLogs,
		b.wireLogger,
		b.wireBroker,
		b.wireRouterListener,
		b.wirePoolManager,
		b.wireBuilderManager,
		b.wireRouter,
		b.wireTriggers,
		b.wireAPIServer,
		b.wireAnnouncement,
	}
	if b.runs(Fetcher) {
		wiring = []func(context.Context) error{b.wireFetcher}
	} else if b.runsOnlyLogger() {
		wiring = b.loggerWiring()
	}
	for _, wire := range wiring {
		if err := wire(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (b *bundle) run(ctx context.Context) error {
	return runStages(ctx, b.stages, func() {
		close(b.leaving)
		if ctx.Err() != nil && closed(b.serving) {
			time.Sleep(b.ShutdownDelay)
		}
		close(b.stopping)
		time.AfterFunc(b.ShutdownTimeout, b.endPatience)
	})
}

// stage is something that runs for as long as the bundle does.
type stage struct {
	name string
	// run blocks until ctx ends. It calls started once the next stage may start.
	run func(ctx context.Context, started func()) error
}

// runStages starts stages in order, and stops them in reverse, after a call of beforeStop. Each has
// a context of its own, so that it outlives those that depend on it.
func runStages(ctx context.Context, stages []stage, beforeStop func()) error {
	alive, shutDown := context.WithCancel(ctx)
	defer shutDown()
	var stops []func() error
	for _, s := range stages {
		if alive.Err() != nil {
			break
		}
		own, stop := context.WithCancel(context.WithoutCancel(ctx))
		started, result := make(chan struct{}), make(chan error, 1)
		go func() {
			result <- s.run(own, func() { close(started) })
			shutDown()
		}()
		stops = append(stops, func() error {
			stop()
			if err := <-result; err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
			return nil
		})
		select {
		case <-started:
		case <-alive.Done():
		}
	}
	<-alive.Done()
	beforeStop()
	var failures []error
	for _, stop := range slices.Backward(stops) {
		failures = append(failures, stop())
	}
	return errors.Join(failures...)
}
