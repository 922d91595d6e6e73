package bundle

import (
	"context"
	"io"
	"path/filepath"
	"runtime"

	"example.com/fission-bundle/internal/capture"
	"example.com/fission-bundle/internal/roles/fetcher"
	"example.com/fission-bundle/internal/roles/poolmgr"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/runner/process"
	"example.com/fission-bundle/internal/sandbox"
)

// runProcesses makes a pool manager the only one, with instances on this machine.
func (b *bundle) runProcesses(ctx context.Context, config *poolmgr.Config, caveatsChanged func()) error {
	host, err := b.processHost(ctx, b.dir.Scratch(), b.dir.LockScratch)
	if err != nil {
		return err
	}
	host.NewFetcher, host.CaveatsChanged = fetcher.New, caveatsChanged
	b.captureOutput(&host)
	processes, err := process.New(host)
	if err != nil {
		return err
	}
	b.atExit(func() { b.warnOf("cannot remove the instances' files", processes.Close()) })
	config.Runner, config.MaxStarting, config.SharesProcessors = processes, 2*runtime.GOMAXPROCS(0), true
	return nil
}

// captureOutput adds the stages that carry what instances print. They come before the pool manager's
// and after the log store's, so that the last words of a shutdown are kept.
func (b *bundle) captureOutput(host *process.Config) {
	if b.FunctionOutput != io.Discard {
		host.Echo = capture.NewEcho(b.FunctionOutput, b.Log)
		b.addInstant("function output", host.Echo.Run)
	}
	if b.logs != nil {
		dropped := capture.NewDroppedCounter(b.metrics)
		host.Logs = capture.NewShipper(capture.ShipperConfig{
			Append: b.logs.Append, Log: b.Log,
			WhyDropped: "they were printed faster than the log store took them",
			Dropped:    func(count int) { dropped.Add(float64(count)) },
		})
		b.addInstant("log shipper", host.Logs.Run)
	}
}

// processBuilder returns a builder that runs builds on this machine.
func (b *bundle) processBuilder(ctx context.Context) (runner.Builder, error) {
	host, err := b.processHost(ctx, b.dir.Workshop(), b.dir.LockWorkshop)
	if err != nil {
		return nil, err
	}
	builder, err := process.NewBuilder(host)
	if err != nil {
		return nil, err
	}
	b.atExit(func() { b.warnOf("cannot remove the builds' files", builder.Close()) })
	return builder, nil
}

// processHost takes a scratch directory, and describes this machine.
func (b *bundle) processHost(ctx context.Context, scratch string, lock func() (func(), error)) (process.Config, error) {
	unlock, err := lock()
	if err != nil {
		return process.Config{}, err
	}
	b.atExit(unlock)
	if b.sandbox == nil {
		err = b.chooseSandbox(ctx)
	}
	return process.Config{
		Scratch: scratch, Cache: b.dir.Cache(), Sandbox: b.sandbox, Log: b.Log,
		Node: b.Node, Python: b.Python, Go: b.Go, Bundle: b.Executable, Environ: b.Environ,
	}, err
}

func (b *bundle) chooseSandbox(ctx context.Context) (err error) {
	config := sandbox.Config{Mode: b.Sandbox, Executable: b.Executable, Environ: b.Environ}
	for _, path := range append(b.secretFiles(), b.DataDir) {
		if absolute, err := filepath.Abs(path); err == nil && path != "" {
			config.Hidden = append(config.Hidden, absolute)
		}
	}
	if b.sandbox, err = sandbox.New(ctx, config); err == nil && !b.sandbox.OwnRoot() && b.Sandbox != "off" {
		b.Log.Warn("functions do not get the full sandbox", "sandbox", b.sandbox.String())
	}
	for _, file := range b.secretFiles() {
		if err == nil && file != "" && b.sandbox.ShowsSuccessorOf(file) {
			b.Log.Warn("functions that are running could read a file that replaces this one; move it to the data directory, or below /var/lib", "file", file)
		}
	}
	return err
}
