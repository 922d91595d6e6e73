package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"time"

	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/internal/wire"
)

// pastLapse is long enough for a router's leases to lapse.
const pastLapse = lease.Period + 2*time.Second

// fault breaks something, and mends what the platform cannot.
type fault struct {
	name string
	make func(context.Context) error
}

// dealer draws the faults. All its choices are made here, so the same seed gives the same faults.
type dealer struct {
	*soak
	random *rand.Rand
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func (d dealer) shuffled(faults []fault) []fault {
	d.random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	return faults
}

// storm is a round with every kind of fault. Everything is killed first, so that what the rest leak is still there afterwards.
func (d dealer) storm() []fault {
	all, routers := d.platform.processes(), len(d.platform.routers())
	faults := []fault{d.killInstance(), d.pauseProcess(pick(d.random, all), pick(d.random, []time.Duration{2 * time.Second, 6 * time.Second, pastLapse}))}
	if k, onCluster := d.platform.(*kubernetes); onCluster {
		downFor := pick(d.random, []time.Duration{0, pastLapse})
		faults = append(faults, d.restartAPIServer(k, downFor), d.strandRouter(k, d.random.IntN(routers)), d.restart(pick(d.random, all)))
	} else if routers > 1 {
		faults = append(faults, d.cutRouter(d.random.IntN(routers), true, pastLapse), d.restart(pick(d.random, all)), d.restart(pick(d.random, all)))
	}
	return append([]fault{d.restart(all...)}, d.shuffled(faults)...)
}

// drizzle is a round that ends none of the platform's processes, so their memory can be compared.
func (d dealer) drizzle() []fault {
	brief := func() time.Duration { return between(d.random, time.Second/2, 2*time.Second) }
	faults := []fault{d.killInstance(), d.pauseProcess(pick(d.random, d.platform.processes()), brief())}
	if routers := len(d.platform.routers()); routers > 1 {
		faults = append(faults, d.cutRouter(d.random.IntN(routers), false, brief()))
	}
	return d.shuffled(faults)
}

func (d dealer) restart(victims ...process) fault {
	name := "kill " + victims[0].name
	if len(victims) > 1 {
		name = "kill every role"
	}
	return fault{name, func(ctx context.Context) error {
		for _, p := range victims {
			d.ledger.open(outage{parts: p.parts})
		}
		return d.platform.restart(ctx, victims...)
	}}
}

func (d dealer) killInstance() fault {
	f := d.functions
	fn := pick(d.random, []function{f.single, f.shared, f.worker})
	return fault{"kill an instance of " + fn.name, func(ctx context.Context) error {
		_, err := d.killOneOf(ctx, fn)
		return err
	}}
}

func (s *soak) killOneOf(ctx context.Context, fn function) (victim wire.Instance, err error) {
	err = eventually(ctx, patience, func() error {
		running, err := s.platform.client().Instances(fn.name)
		oldest := slices.IndexFunc(running, func(i wire.Instance) bool { return i.State == wire.InstanceReady })
		if oldest < 0 {
			return errors.Join(err, fmt.Errorf("%s has no instance", fn.name))
		}
		victim = running[oldest]
		return nil
	})
	if err != nil {
		return victim, err
	}
	s.ledger.open(outage{victim: &fn})
	return victim, s.platform.killInstance(victim)
}

// pauseProcess leaves instances running, so calls through other routers must not fail.
func (d dealer) pauseProcess(p process, length time.Duration) fault {
	return fault{fmt.Sprintf("pause %s for %v", p.name, length.Round(time.Millisecond)), func(ctx context.Context) error {
		d.ledger.open(outage{parts: slices.DeleteFunc(slices.Clone(p.parts), func(p part) bool { return p == instances })})
		if err := d.platform.signal(p, syscall.SIGSTOP); err != nil {
			return err
		}
		pause(ctx, length)
		return d.platform.signal(p, syscall.SIGCONT)
	}}
}

func (d dealer) cutRouter(via int, silently bool, length time.Duration) fault {
	how := map[bool]string{true: "silently", false: "with resets"}[silently]
	return fault{fmt.Sprintf("cut %s off %s for %v", router(via), how, length.Round(time.Millisecond)), func(ctx context.Context) error {
		return d.whileCut(via, silently, func() error {
			pause(ctx, length)
			return nil
		})
	}}
}

// whileCut allows no call to fail, unless the cut lasts until the router's instances are stopped under it.
func (s *soak) whileCut(via int, silently bool, meanwhile func() error) error {
	s.ledger.open(outage{parts: []part{leases}})
	defer time.AfterFunc(lease.Period+functionTimeout-2*lease.Heartbeat, func() { s.ledger.open(outage{parts: []part{router(via)}}) }).Stop()
	mend, err := s.platform.cut(via, silently)
	if err != nil {
		return err
	}
	return errors.Join(meanwhile(), mend())
}

func (d dealer) restartAPIServer(k *kubernetes, downFor time.Duration) fault {
	return fault{fmt.Sprintf("kill the cluster's API server, and start it after %v", downFor), func(ctx context.Context) error {
		d.ledger.open(outage{parts: []part{store}})
		return k.restartAPIServer(ctx, downFor)
	}}
}

// strandRouter is the worst that can befall a router that is cut off. The pool manager crashes, and its
// successor never hears what the router holds. One of those pods ends, and another takes its address.
func (d dealer) strandRouter(k *kubernetes, via int) fault {
	const client = "call of a function whose pod has gone"
	all := k.processes()
	crash := d.restart(all[slices.IndexFunc(all, func(p process) bool { return p.has(poolManager) })])
	return fault{fmt.Sprintf("cut %s off, kill the pool manager, and give the address of a pod to another", router(via)), func(ctx context.Context) error {
		d.call(client, via, d.functions.quiet)
		var calling sync.WaitGroup
		defer calling.Wait()
		return d.whileCut(via, true, func() error {
			gone, err := d.killOneOf(ctx, d.functions.quiet)
			if err != nil {
				return err
			}
			if err := crash.make(ctx); err != nil {
				return err
			}
			lapsed := time.Now().Add(pastLapse)
			if err := k.reuseAddress(ctx, gone); err != nil {
				return err
			}
			calling.Go(func() { d.call(client, via, d.functions.quiet) }) // It needs nothing, since it can wait for the end of the cut.
			pause(ctx, max(time.Until(lapsed), time.Second))
			return nil
		})
	}}
}
