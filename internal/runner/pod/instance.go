package pod

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/sidecar"
)

const (
	// stallInterval is how long a start may be held up before it says why, and again after that.
	stallInterval = 2 * time.Second
	// labelDelay keeps the API server off the processor while the first request is answered.
	labelDelay = 250 * time.Millisecond
	// obituaryTimeout is how long the kubelet gets to say how a runtime that has hung up has ended.
	obituaryTimeout = 10 * time.Second
)

var errLetGo = errors.New("it has been left to the next pool manager")

// instance is a pod.
type instance struct {
	*custody
	key mirror.Key
	// alive ends when the pod does, with how as its cause, or when the custody does.
	alive context.Context
	end   context.CancelCauseFunc
	// noticed ends when the pod is being deleted or has become unready, and with alive.
	noticed    context.Context
	giveNotice func()
	// removed is set once this process has asked for the pod's deletion.
	removed atomic.Bool

	mu       sync.Mutex
	pod      *corev1.Pod
	changed  chan struct{} // Closed and replaced when pod is.
	fetcher  *sidecar.Client
	endpoint runner.Endpoint
	// given is set once the pod has been asked to load a function, unless its labels said so first.
	given sidecar.Nameplate
}

func (c *custody) newInstance(pod *corev1.Pod) *instance {
	i := &instance{custody: c, key: mirror.Key{Namespace: pod.Namespace, Name: pod.Name}, pod: pod, changed: make(chan struct{})}
	i.alive, i.end = context.WithCancelCause(c.ctx)
	i.noticed, i.giveNotice = context.WithCancel(i.alive)
	return i
}

// see takes in a new state of the pod, or nil when it has gone.
func (i *instance) see(pod *corev1.Pod) {
	if pod == nil {
		i.untrack(i)
		i.end(errors.New("its pod was deleted"))
		return
	}
	i.mu.Lock()
	wasReady := isReady(i.pod)
	close(i.changed)
	i.pod, i.changed = pod, make(chan struct{})
	i.mu.Unlock()
	if how := howItEnded(pod); how != nil {
		if note := endNote(pod, how, i.removed.Load()); note != "" && i.alive.Err() == nil {
			i.note(time.Now(), note)
		}
		i.end(how)
		i.Kill()
	} else if pod.DeletionTimestamp != nil || wasReady && !isReady(pod) {
		i.giveNotice()
	}
}

func (i *instance) latest() (*corev1.Pod, <-chan struct{}) {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.pod, i.changed
}

// awaitReady returns once the runtime takes connections.
func (i *instance) awaitReady(ctx context.Context, stalled func(error)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(i.noticed, cancel)()
	looks := time.NewTicker(stallInterval)
	defer looks.Stop()
	var listening chan struct{}
	for waited := 0; ; {
		pod, changed := i.latest()
		if listening == nil && isReady(pod) {
			listening = make(chan struct{})
			go i.awaitListening(ctx, i.connect(pod), listening)
		}
		select {
		case <-listening:
			return nil
		case <-changed:
		case <-looks.C:
			waited++
			if why := whyItWaits(pod, time.Duration(waited)*stallInterval); why != nil {
				stalled(why)
			}
		case <-ctx.Done():
			if i.alive.Err() != nil {
				return fmt.Errorf("the %s did not start: %w", i.program, i.Wait())
			} else if i.noticed.Err() != nil {
				return fmt.Errorf("the %s did not start: its pod was deleted", i.program)
			} else if why := whyItWaits(pod, math.MaxInt64); why != nil {
				return why
			}
			return fmt.Errorf("the %s did not start: %w", i.program, context.Cause(ctx))
		}
	}
}

func (i *instance) awaitListening(ctx context.Context, fetcher *sidecar.Client, listening chan<- struct{}) {
	for fetcher.AwaitListening(ctx) != nil { // The fetcher may itself be starting.
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return
		}
	}
	close(listening)
}

// connect is for a pod that has an address.
func (i *instance) connect(pod *corev1.Pod) *sidecar.Client {
	settings := settingsOf(pod)
	at := func(port int) string { return net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(port)) }
	fetcher := sidecar.NewClient(at(settings.Port), i.tokenOf(pod))
	context.AfterFunc(i.alive, fetcher.Close)
	i.mu.Lock()
	defer i.mu.Unlock()
	i.fetcher = &fetcher
	i.endpoint = runner.Endpoint{
		Network: "tcp", Address: at(settings.RuntimePort), Reloadable: pod.Annotations[reloadableAnnotation] != "",
		Fetcher: at(settings.Port), Identity: settings.TokenDigest,
	}
	return i.fetcher
}

// tokenOf is what the fetcher of a pod accepts. The pod may be from before the key was rotated.
func (r *Runner) tokenOf(pod *corev1.Pod) (token string) {
	digest := settingsOf(pod).TokenDigest
	for _, key := range r.config.Key.All() {
		if token = sidecar.Token(key, pod.Namespace, pod.Name); sidecar.Digest(token) == digest {
			break
		}
	}
	return token
}

func (i *instance) Specialize(ctx context.Context, s runner.Specialization) error {
	if i.alive.Err() != nil {
		return runner.ErrAlreadyDead
	}
	call, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(i.alive, func() { cancel(runner.ErrNoAnswer) })()
	i.mu.Lock()
	plate := i.nameplate(i.pod, s.Content().Function, s.Content().UID)
	i.given = plate
	i.mu.Unlock()
	err := i.fetcher.Specialize(call, sidecar.Assignment{Specialization: s, Nameplate: plate})
	time.AfterFunc(labelDelay, i.noteIfUnheard)
	if err == nil {
		time.AfterFunc(labelDelay, func() { i.label(s.Content()) })
	} else if errors.Is(err, runner.ErrNoAnswer) {
		select {
		case <-i.alive.Done():
			return fmt.Errorf("%w: %w", err, i.Wait())
		case <-ctx.Done():
		case <-time.After(obituaryTimeout):
		}
	}
	return err
}

func (i *instance) label(holds runner.Content) {
	patch := map[string]metav1.ObjectMeta{"metadata": {
		Labels:      map[string]string{functionLabel: holds.Function, functionUIDLabel: string(holds.UID)},
		Annotations: map[string]string{revisionAnnotation: holds.Revision},
	}}
	i.insist(i.alive, "label", func(ctx context.Context) error {
		return i.config.Cluster.Pods(i.key.Namespace).Merge(ctx, i.key.Name, patch)
	})
}

// insist repeats a call about the pod until it succeeds, the pod has gone, or ctx ends.
func (i *instance) insist(ctx context.Context, verb string, call func(context.Context) error) {
	for delay, warned := 100*time.Millisecond, false; ctx.Err() == nil; delay = min(2*delay, 5*time.Second) {
		err := call(ctx)
		if err == nil || apierrors.IsNotFound(err) || ctx.Err() != nil {
			return
		}
		if !warned {
			warned = true
			i.config.Log.Warn("cannot "+verb+" a pod; retrying", "pod", i.key.String(), "error", err)
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
	}
}

func (i *instance) Name() string { return i.key.Name }
func (i *instance) PID() int     { return 0 }

func (i *instance) Endpoint() runner.Endpoint { return i.endpoint }

func (i *instance) AwaitNotice() bool {
	<-i.noticed.Done()
	return i.alive.Err() == nil
}

func (i *instance) Wait() error {
	if <-i.alive.Done(); i.ctx.Err() != nil {
		return errLetGo
	}
	return context.Cause(i.alive)
}

// Kill still allows a second. With none, the pod would vanish before the kubelet had said how it ended.
func (i *instance) Kill() { i.Terminate(0) }

// Terminate counts only once: the kubelet does not shorten a grace period that has begun.
func (i *instance) Terminate(grace time.Duration) {
	if i.removed.Swap(true) {
		return
	}
	go i.release()
	options := metav1.DeleteOptions{GracePeriodSeconds: new(max(int64(grace.Seconds()), 1))}
	go i.insist(i.ctx, "delete", func(ctx context.Context) error {
		return i.config.Cluster.Pods(i.key.Namespace).Delete(ctx, i.key.Name, options)
	})
}

// release spares the pod its wait for requests to end. If that fails, it finds out by itself.
func (i *instance) release() {
	i.mu.Lock()
	fetcher := i.fetcher
	i.mu.Unlock()
	if fetcher != nil {
		ctx, cancel := context.WithTimeout(i.ctx, askTimeout)
		defer cancel()
		_ = fetcher.Release(ctx)
		fetcher.Close()
	}
}
