package main

import (
	"context"
	"fmt"
	"slices"
	"syscall"
	"time"

	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/test/internal/harness"
)

// part is something that a request may need, and that a fault may take away.
type part string

const (
	apiserver   part = "apiserver"
	store       part = "store"
	storage     part = "storage"
	poolManager part = "poolmgr"
	// instances are all of them at once. On one machine they end with their pool manager.
	instances part = "instances"
	// leases are a router's conversation with the pool manager.
	leases part = "leases"
)

func router(index int) part { return part(fmt.Sprint("router-", index+1)) }

// process is a running fission-bundle.
type process struct {
	name  string
	parts []part
	// internal is the URL of its internal listener. A restart does not change it.
	internal string
}

func (p process) has(wanted part) bool { return slices.Contains(p.parts, wanted) }

// platform is what is soaked. Its addresses last through all faults.
type platform interface {
	client() *harness.Client
	routers() []string
	processes() []process
	// host is this machine's address, as functions reach it.
	host() string

	signal(process, syscall.Signal) error
	// restart kills the processes, and returns once others have taken their places.
	restart(context.Context, ...process) error
	killInstance(wire.Instance) error
	// cut parts a router from the pool manager. A silent cut drops packets, and the other kind refuses them.
	cut(router int, silently bool) (mend func() error, err error)

	// leftovers is for when all resources are deleted. It has an entry for each check that it makes.
	leftovers() map[check][]string
	// stop reports processes that ended unasked, or do not end cleanly.
	stop() error
}

// patience bounds each wait for the platform. It is far above what a busy machine needs.
const patience = 2 * time.Minute

// eventually polls until there is no error, and returns the last one otherwise.
func eventually(ctx context.Context, within time.Duration, try func() error) error {
	for deadline := time.Now().Add(within); ; {
		if err := try(); err == nil || time.Now().After(deadline) || !pause(ctx, 200*time.Millisecond) {
			return err
		}
	}
}

// pause reports whether ctx has outlasted it.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
