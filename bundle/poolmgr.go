package bundle

import (
	"context"

	"example.com/fission-bundle/internal/functionapi"
	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/internal/remote"
	"example.com/fission-bundle/internal/roles/poolmgr"
)

func (b *bundle) wirePoolManager(ctx context.Context) error {
	// Even a process that has a pool manager may not have the elected one.
	if b.cluster != nil && b.PoolManagerURL == "" {
		b.reachPoolManager(remote.Elected(b.election.Leader, b.roleToken))
	} else if !b.runs(PoolManager) {
		listener, err := b.clientOf("--poolmgr-url", b.PoolManagerURL)
		if err != nil {
			return err
		}
		b.reachPoolManager(remote.Fixed(listener))
	}
	if !b.runs(PoolManager) {
		return nil
	}

	config := poolmgr.Config{
		Mirror: b.mirror, Link: b.archives.Link, Key: b.roleToken, MaxInstances: b.MaxInstances, DrainTimeout: b.ShutdownTimeout,
		Tracer: b.tracer, Log: b.Log,
	}
	var manager *poolmgr.Manager
	var err error
	if config.FunctionAPI, err = b.functionAPI(); err != nil {
		return err
	}
	if b.cluster != nil {
		err = b.runPods(&config)
	} else {
		err = b.runProcesses(ctx, &config, func() { manager.ReviewEnvironments() })
	}
	if err != nil {
		return err
	}
	manager = poolmgr.New(config)
	b.metrics.MustRegister(manager.Metrics())
	b.add("poolmgr", manager.Run)
	remote.MountPoolManager(b.internal, b.Log, manager, manager.Serve)
	if b.poolManager == nil {
		b.poolManager = manager
		b.dialPoolManager = func(context.Context) (lease.Conn, error) {
			near, far := lease.Pipe()
			go manager.Serve(far)
			return near, nil
		}
	}
	return nil
}

// functionAPI is what functions get as FISSION_API_URL, or empty if they can reach no router.
func (b *bundle) functionAPI() (string, error) {
	base := b.routerListener
	if given, err := b.clientOf("--function-api-url", b.FunctionAPIURL); err != nil {
		return "", err
	} else if given != nil {
		base = given.URL()
	} else if b.cluster != nil && b.runs(Router) { // Pods outlive this process, and its address.
		base = ""
	}
	if base == "" {
		return "", nil
	}
	return base + functionapi.Path, nil
}

func (b *bundle) reachPoolManager(locate remote.Locator) {
	b.poolManager, b.dialPoolManager = remote.PoolManagerAt(locate), locate.Dial
}
