package logger

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"example.com/fission-bundle/internal/sidecar"
	"example.com/fission-bundle/internal/wire"
)

const (
	// pace gathers the lines of a busy pod into batches.
	pace = 40 * time.Millisecond
	// saveInterval spaces a pod's checkpoints.
	saveInterval = time.Second
	// maxPreamble is how far into a fetcher's log its nameplate is looked for.
	maxPreamble = 1 << 20
)

// follower is all that is done for one pod.
type follower struct {
	*Logger
	// entry is the name of the pod's directory.
	entry, namespace, pod string
	ear                   *ear
	warned                bool

	trail      *trail
	transcript *transcript
	// stored is the latest checkpoint that the store has caught up with, and saved that on the disk.
	stored, saved checkpoint
	savedAt       time.Time
}

// run returns when ctx ends, when the pod is known to be no function's, or when it has gone and
// the store has all its lines.
func (f *follower) run(ctx context.Context) {
	defer f.ear.cover()
	point, err := f.checkpoints.load(f.entry)
	if err != nil {
		if !errors.Is(err, fs.ErrNotExist) {
			f.config.Log.Warn("cannot read a checkpoint; reading the pod's log from its start", "error", err)
			f.warnOf("cannot remove a checkpoint", f.checkpoints.remove(f.entry))
		}
		var found bool
		if point, found = f.awaitNameplate(ctx); !found {
			return
		}
	}
	f.metrics.instances.Inc()
	defer f.metrics.instances.Dec()
	f.trail, f.stored = f.trailOf(point.Nameplate.Container), point
	defer f.trail.close()
	if f.begin(ctx) && f.follow(ctx) {
		f.warnOf("cannot remove a checkpoint", f.checkpoints.remove(f.entry))
	} else {
		f.save()
	}
}

func (f *follower) trailOf(container string) *trail {
	return &trail{dir: filepath.Join(f.config.Dir, f.entry, container), settle: f.settle}
}

func (f *follower) gone() bool {
	_, err := os.Stat(filepath.Join(f.config.Dir, f.entry))
	return errors.Is(err, fs.ErrNotExist)
}

// awaitNameplate returns the first checkpoint of a pod, once its fetcher has said whose it is.
func (f *follower) awaitNameplate(ctx context.Context) (point checkpoint, found bool) {
	fetcher := f.trailOf(sidecar.Container)
	defer fetcher.close()
	for read := 0; ctx.Err() == nil && read < maxPreamble; {
		gone, looked := f.gone(), f.look(fetcher)
		for step, line := fetcher.next(); step != caughtUp && read < maxPreamble; step, line = fetcher.next() {
			read += len(line)
			r, _ := parseRecord(line)
			if plate, ok := sidecar.ParseNameplate(r.text); ok && plate.Valid(f.config.Key, f.namespace, f.pod) {
				if plate.Since.After(r.at) { // A pod in a virtual machine has a clock of its own.
					plate.Since = r.at
				}
				start := mark{After: plate.Since}
				return checkpoint{Nameplate: plate, Stdout: start, Stderr: start, Through: r.at}, true
			} else if ok && len(f.config.Namespaces) > 0 {
				f.warnOf("ignoring a pod", errors.New("it was started with another role token; delete it to have it replaced"))
			}
		}
		if gone {
			break
		}
		f.ear.await(ctx, fetcher.dirs(), !looked || fetcher.settling())
	}
	return point, false
}

// begin finds the checkpoint's place among the files. It returns false if ctx ends first.
func (f *follower) begin(ctx context.Context) bool {
	for !f.look(f.trail) {
		if f.ear.await(ctx, nil, true); ctx.Err() != nil {
			return false
		}
	}
	f.save()
	plate := f.stored.Nameplate
	fetchers, err := listFiles(f.trailOf(sidecar.Container).dir)
	f.transcript = newTranscript(f.trail, f.stored, wire.LogLine{
		Namespace: f.namespace, Function: plate.Function, FunctionUID: plate.UID, Instance: f.pod, Container: plate.Container,
	}, err == nil && len(fetchers) == 0)
	return true
}

// follow returns true once the store has all that there will be, and false if ctx ends first.
func (f *follower) follow(ctx context.Context) bool {
	for ctx.Err() == nil {
		gone := f.gone()
		looked := f.keepUp(ctx)
		sent, more := f.send(ctx)
		if time.Since(f.savedAt) >= saveInterval || f.stored.Ended {
			f.save()
		}
		switch waiting := f.trail.settling(); {
		case more:
		case sent: // Each write would be an event, and there may be many.
			f.ear.cover()
			sleep(ctx, pace)
		case gone && !waiting:
			return ctx.Err() == nil
		default:
			f.ear.await(ctx, f.trail.dirs(), waiting || !looked || f.transcript.paused() || f.saved != f.stored && !f.warned)
		}
	}
	return false
}

// send gives the store one batch. Nothing is read before it is the pod's turn, so while the store
// is away, the lines wait in their files.
func (f *follower) send(ctx context.Context) (sent, more bool) {
	var turn bool
	if f.meanwhile(ctx, func() { turn = f.courier.awaitTurn(ctx) }); !turn {
		return false, false
	}
	defer f.courier.endTurn()
	more = f.transcript.read()
	lines, point := f.transcript.take()
	var err error
	if len(lines) > 0 {
		f.meanwhile(ctx, func() { err = f.courier.deliver(ctx, lines) })
	}
	switch {
	case err == nil:
		f.stored = point
		f.metrics.lines.Add(float64(len(lines)))
	case ctx.Err() == nil:
		f.warnOf("the log store refuses a pod's lines", err)
		f.metrics.dropped.Add(float64(f.transcript.refused(lines)))
	}
	return len(lines) > 0, more
}

// meanwhile keeps up with the files until wait returns.
func (f *follower) meanwhile(ctx context.Context, wait func()) {
	done, looks := make(chan struct{}), time.NewTicker(pollInterval)
	defer looks.Stop()
	go func() {
		defer close(done)
		wait()
	}()
	for {
		select {
		case <-done:
			return
		case <-looks.C:
			f.ear.cover()
			f.keepUp(ctx)
		}
	}
}

// keepUp takes hold of new files, and gives up what it may no longer keep of removed ones.
func (f *follower) keepUp(ctx context.Context) (looked bool) {
	looked = f.look(f.trail)
	before := f.transcript.dropped.count
	f.transcript.drop(func() bool {
		bytes, since := f.trail.kept()
		return bytes > 0 && ctx.Err() == nil && (bytes > f.maxKept || time.Since(since) > keepTime)
	})
	f.metrics.dropped.Add(float64(f.transcript.dropped.count - before))
	return looked
}

func (f *follower) look(files *trail) bool {
	err := files.look()
	if !errors.Is(err, errUnsettled) {
		f.warnOf("cannot read a pod's log files", err)
	}
	return err == nil
}

func (f *follower) save() {
	if f.saved == f.stored {
		return
	}
	err := f.checkpoints.save(f.entry, f.stored)
	if f.savedAt = time.Now(); err == nil {
		f.saved = f.stored
	}
	f.warnOf("cannot write a checkpoint", err)
}

// warnOf does so once for a pod.
func (f *follower) warnOf(what string, err error) {
	if err != nil && !f.warned {
		f.warned = true
		f.config.Log.Warn(what, "pod", f.namespace+"/"+f.pod, "error", err)
	}
}

func sleep(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}
