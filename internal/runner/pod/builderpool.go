package pod

import (
	"context"
	"encoding/json"
	"time"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/sidecar"
	"example.com/fission-bundle/types"
)

const (
	// builderIdleLifetime is how long a pod, and so its build cache, is kept for its environment's next build.
	builderIdleLifetime = 30 * time.Minute
	// spareIdleLifetime is that of the further pods that a burst of builds has added.
	spareIdleLifetime = time.Minute
)

// builderPod is a pod, whose instance is nil until it has started. The builder's lock covers the last two fields.
type builderPod struct {
	*instance
	environment mirror.Key
	// digest, configuration and key are what it was started with.
	digest, configuration, key string
	// expiry is nil while it builds.
	expiry   *time.Timer
	outdated bool
}

// builderDigest covers what makes one builder's pod as good as another.
func builderDigest(env *types.Environment) string {
	builder := &env.Spec.Builder
	encoded, _ := json.Marshal([]any{env.UID, builder.Image, builder.Container, builder.PodSpec, env.Spec.ImagePullSecret}) // They came from JSON.
	return sidecar.Digest(string(encoded))
}

// Review takes in a state of an environment, or nil when it has gone. Pods of an earlier builder
// go once they are idle.
func (b *Builder) Review(key mirror.Key, env *types.Environment) {
	b.dropIdle(func(pod *builderPod) bool {
		if pod.environment == key {
			pod.outdated = env == nil || pod.digest != builderDigest(env)
		}
		return pod.outdated
	})
}

// dropIdle asks of every pod, under the lock, whether it is unwanted.
func (b *Builder) dropIdle(unwanted func(*builderPod) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for pod := range b.pods {
		if unwanted(pod) && pod.expiry != nil {
			b.drop(pod)
		}
	}
}

// drop is called under the lock.
func (b *Builder) drop(pod *builderPod) {
	if b.pods.Delete(pod); pod.expiry != nil {
		pod.expiry.Stop()
	}
	pod.Kill()
}

// enlist starts a pod for the job. It is listed meanwhile, so that it hears of changes to its environment.
func (b *Builder) enlist(ctx context.Context, job runner.Job) (*builderPod, error) {
	env := job.Environment
	pod := &builderPod{
		environment: mirror.Key{Namespace: env.Namespace, Name: env.Name},
		digest:      builderDigest(env), configuration: job.Configuration, key: b.runner.config.Key.Current(),
	}
	b.mu.Lock()
	b.pods.Insert(pod)
	b.mu.Unlock()
	inst, err := b.start(ctx, job)
	b.mu.Lock()
	defer b.mu.Unlock()
	if err != nil {
		b.pods.Delete(pod)
		return nil, err
	}
	pod.instance = inst
	context.AfterFunc(inst.alive, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.drop(pod)
	})
	return pod, nil
}

// borrow returns an idle pod that suits the job and answers, or nil.
func (b *Builder) borrow(ctx context.Context, job runner.Job) *builderPod {
	key, digest := mirror.Key{Namespace: job.Environment.Namespace, Name: job.Environment.Name}, builderDigest(job.Environment)
	var chosen *builderPod
	b.dropIdle(func(pod *builderPod) bool {
		if pod.environment != key || pod.expiry == nil {
			return false
		} else if pod.digest != digest || pod.configuration != job.Configuration || pod.key != b.runner.config.Key.Current() || pod.noticed.Err() != nil {
			return true
		}
		if chosen == nil && pod.expiry.Stop() {
			chosen, pod.expiry = pod, nil
		}
		return false
	})
	if chosen == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), askTimeout)
	defer cancel()
	if state, err := chosen.fetcher.State(ctx); err != nil || !state.Listening {
		chosen.Kill()
		return nil
	}
	return chosen
}

// giveBack makes a pod idle.
func (b *Builder) giveBack(pod *builderPod) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if pod.outdated {
		b.drop(pod)
		return
	}
	lifetime := builderIdleLifetime
	for other := range b.pods {
		if other.environment == pod.environment && other.expiry != nil {
			lifetime = spareIdleLifetime
		}
	}
	pod.expiry = time.AfterFunc(lifetime, pod.Kill)
}
