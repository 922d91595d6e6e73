package pod

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/fission-bundle/internal/builderenv"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/sidecar"
	"example.com/fission-bundle/types"
)

// pullPatience allows the kubelet a second try at an image.
const pullPatience = 15 * time.Second

// Builder is a runner.Builder. A pod runs one build at a time, so that deleting it stops that one
// alone: Fission's protocol has no other way to stop a command.
type Builder struct {
	runner *Runner

	mu   sync.Mutex
	pods sets.Set[*builderPod]
}

// NewBuilder returns a builder that has not yet looked at the cluster.
func NewBuilder(config Config) *Builder {
	return &Builder{runner: New(config), pods: sets.New[*builderPod]()}
}

// TakeOver comes before any build, and has the pods of earlier builder managers deleted. Builds must
// end with ctx, and be followed by a call of leave, which deletes this one's.
func (b *Builder) TakeOver(ctx context.Context) (leave func()) {
	c := &custody{Runner: b.runner, ctx: ctx, managedBy: managedByBuilder, program: builderName, instances: map[mirror.Key]*instance{}}
	b.runner.custody.Store(c)
	_ = c.watch() // It fails only when ctx has ended.
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), askTimeout)
		defer cancel()
		var deleting sync.WaitGroup
		defer deleting.Wait()
		c.mu.Lock()
		defer c.mu.Unlock()
		for key := range c.instances {
			deleting.Go(func() { // If that fails, the next builder manager does it.
				_ = c.config.Cluster.Pods(key.Namespace).Delete(ctx, key.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(1))})
			})
		}
	}
}

// Build implements [runner.Builder].
func (b *Builder) Build(ctx context.Context, job runner.Job) error {
	pod := b.borrow(ctx, job)
	if pod == nil {
		var err error
		if pod, err = b.enlist(ctx, job); err != nil {
			return err
		}
	}
	call, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(pod.alive, cancel)()
	reusable, err := pod.fetcher.Build(call, job)
	if reusable && ctx.Err() == nil {
		b.giveBack(pod)
		return err
	}
	defer pod.Kill()
	switch latest, _ := pod.latest(); {
	case err == nil:
		return nil
	case ctx.Err() != nil && !errors.Is(err, context.Cause(ctx)):
		return context.Cause(ctx)
	case ctx.Err() == nil && latest.DeletionTimestamp != nil && !pod.removed.Load():
		return errors.New("the builder's pod was deleted or evicted during the build; try again with: fission pkg rebuild")
	case pod.alive.Err() != nil || errors.Is(err, sidecar.ErrCutOff):
		return explainLoss(ctx, pod.instance, err)
	}
	return err
}

// explainLoss gives the kubelet time to say what has become of a pod that no longer answers.
func explainLoss(ctx context.Context, inst *instance, err error) error {
	select {
	case <-inst.alive.Done():
	case <-ctx.Done():
		return err
	case <-time.After(obituaryTimeout):
		return err
	}
	if failure, known := errors.AsType[*runner.Failure](inst.Wait()); known && failure.Reason == types.ReasonOOMKilled {
		return builderenv.ErrMemory
	}
	return fmt.Errorf("the builder ended during the build: %w", inst.Wait())
}

// start returns a new pod whose builder takes connections. What holds it up goes to the build's log.
func (b *Builder) start(ctx context.Context, job runner.Job) (*instance, error) {
	starting, giveUp := context.WithCancel(ctx)
	defer giveUp()
	var first time.Time
	var holdUp error
	stalled := func(why error) {
		if holdUp == nil {
			first = time.Now()
			fmt.Fprintf(job.Log, "Waiting for the builder's pod: %v\n", why)
		}
		failure, known := errors.AsType[*runner.Failure](why)
		if holdUp = why; known && failure.Reason == types.ReasonImagePullFailed && time.Since(first) > pullPatience {
			giveUp()
		}
	}
	inst, err := b.create(starting, job.Environment, stalled)
	if err == nil {
		if err = inst.awaitReady(starting, stalled); err != nil {
			inst.Kill()
		}
	}
	switch {
	case err == nil:
		return inst, nil
	case ctx.Err() != nil && holdUp != nil:
		return nil, fmt.Errorf("the builder's pod did not start (%w), and %w", holdUp, context.Cause(ctx))
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case starting.Err() != nil:
		return nil, holdUp
	}
	return nil, err
}

// create waits for room in the namespace's quota, which other builds may be using.
func (b *Builder) create(ctx context.Context, env *types.Environment, stalled func(error)) (*instance, error) {
	for {
		pod, err := b.runner.builderPodFor(env, newSuffix())
		if err != nil {
			return nil, err
		}
		inst, err := b.runner.create(ctx, pod)
		if !exceedsQuota(err) {
			return inst, err
		}
		stalled(err)
		b.dropIdle(func(idle *builderPod) bool { return idle.environment.Namespace == env.Namespace })
		select {
		case <-time.After(stallInterval):
		case <-ctx.Done():
			return nil, err
		}
	}
}
