package buildermgr

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"example.com/fission-bundle/internal/buildstate"
	"example.com/fission-bundle/internal/redact"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/types"
)

const (
	// logInterval spaces the writes of a running build's log, each of which goes to disk and to every role.
	logInterval = 500 * time.Millisecond
	// handBackTimeout is how long a manager that is stopping spends on leaving a build to the next.
	handBackTimeout = 2 * time.Second
)

var errSuperseded = errors.New("the package no longer wants this build")

// build is one run of a package's build.
type build struct {
	*Config
	// pkg and env are as they were when it began.
	pkg       *types.Package
	env       *types.Environment
	variables variables
	// doubted has it ask the store whether it is still wanted. The mirror may lag behind its beginning.
	doubted chan struct{}
	output  transcript
}

// owns reports whether a package, as buildstate.Current gives it, is waiting for this very build.
func (b *build) owns(pkg *types.Package) bool {
	return pkg.Status.BuildStatus == types.BuildRunning && pkg.Status.Build.ID == b.pkg.Status.Build.ID
}

func (b *build) run(term context.Context) (ended result) {
	log, began := b.Log.With("package", b.pkg.Namespace+"/"+b.pkg.Name), time.Now()
	if b.pkg.Status.Build.Attempts > 1 {
		fmt.Fprintln(&b.output, "The builder manager died during this build, so it begins again.")
	}
	deployment, failure := b.produceWhileWanted(term)
	b.output.end()
	if failure == nil {
		failure = b.commit(term, deployment)
	}
	var err error
	switch {
	case failure == nil:
		ended = succeeded
		log.Debug("built", "took", time.Since(began).Round(time.Millisecond))
		// A deployment that differs from the last says by itself that the build has succeeded.
		err = b.amend(term, buildstate.Succeed)
	case errors.Is(failure, errSuperseded):
		ended = superseded
	case term.Err() != nil:
		ended = interrupted
		ctx, cancel := context.WithTimeout(context.WithoutCancel(term), handBackTimeout)
		defer cancel()
		err = b.amend(ctx, buildstate.Request)
	default:
		ended = failed
		cause := redact.Text(failure.Error(), b.output.secrets)
		log.Info("a build has failed", "cause", cause)
		err = b.amend(term, func(pkg *types.Package) { buildstate.Fail(pkg, cause) })
	}
	if err != nil && !errors.Is(err, errSuperseded) {
		log.Warn("cannot record the end of a build; it will count as cut short", "error", err)
	}
	return ended
}

func (b *build) produceWhileWanted(term context.Context) (types.Archive, error) {
	wanted, stop := context.WithCancelCause(term)
	var reporting sync.WaitGroup
	defer reporting.Wait()
	defer stop(nil)
	reporting.Go(func() { stop(b.report(wanted)) })

	ctx, cancel := context.WithTimeoutCause(wanted, b.Timeout,
		fmt.Errorf("the build was stopped at its time limit of %v; make it quicker, or raise the platform's --build-timeout", b.Timeout))
	defer cancel()
	deployment, err := b.produce(ctx)
	if err != nil && ctx.Err() != nil && !errors.Is(err, context.Cause(ctx)) {
		err = context.Cause(ctx)
	}
	return deployment, err
}

// report keeps the stored log up to date, until ctx ends or the build is superseded.
func (b *build) report(ctx context.Context) error {
	ticks := time.NewTicker(logInterval)
	defer ticks.Stop()
	for reported := int64(0); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-b.doubted:
		case <-ticks.C:
			if b.output.length() == reported {
				continue
			}
		}
		length := b.output.length()
		if err := b.amend(ctx, nil); err == nil {
			reported = length
		} else if errors.Is(err, errSuperseded) {
			return err
		}
	}
}

// produce runs the command, and stores what it has made.
func (b *build) produce(ctx context.Context) (deployment types.Archive, err error) {
	job := runner.Job{Environment: b.env, Package: b.pkg.Name, Source: b.pkg.Spec.Source, Log: &b.output,
		Variables: b.variables.values, Configuration: b.variables.digest}
	if job.Command, err = buildstate.Command(b.pkg, b.env); err != nil {
		return deployment, err
	}
	return b.buildAndStore(ctx, job)
}
