package bundle

import (
	"context"
	"runtime"

	"example.com/fission-bundle/fetcher"
	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/internal/remote"
	"example.com/fission-bundle/internal/runner/process"
	"example.com/fission-bundle/poolmgr"
)

func (b *bundle) wirePoolManager(context.Context) error {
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

	config := poolmgr.Config{Mirror: b.mirror, Link: b.archives.Link, MaxInstances: b.MaxInstances, DrainTimeout: b.ShutdownTimeout, Log: b.Log}
	chooseRunner := b.runProcesses
	if b.cluster != nil {
		chooseRunner = b.runPods
	}
	if err := chooseRunner(&config); err != nil {
		return err
	}
	manager := poolmgr.New(config)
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

func (b *bundle) reachPoolManager(locate remote.Locator) {
	b.poolManager, b.dialPoolManager = remote.PoolManagerAt(locate), locate.Dial
}

// runProcesses makes a pool manager the only one, with instances on this machine.
func (b *bundle) runProcesses(config *poolmgr.Config) error {
	unlock, err := b.dir.LockScratch()
	if err != nil {
		return err
	}
	b.atExit(unlock)
	processes, err := process.New(process.Config{
		Scratch: b.dir.Scratch(), Node: b.Node, Python: b.Python, Bundle: b.Executable,
		Environ: b.Environ, Output: b.FunctionOutput, NewFetcher: fetcher.New,
	})
	if err != nil {
		return err
	}
	b.atExit(func() { b.warnOf("cannot remove the instances' files", processes.Close()) })
	config.Runner, config.MaxStarting = processes, 2*runtime.GOMAXPROCS(0)
	return nil
}
