package pod

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/sidecar"
	"example.com/fission-bundle/types"
)

// What a pod says of itself, to people and to later pool managers. The labels are Fission's.
const (
	environmentLabel = "environmentName"
	functionLabel    = "functionName"
	functionUIDLabel = "functionUid"

	formatAnnotation     = "fission.io/pod-format"
	format               = "1"
	templateAnnotation   = "fission.io/template"
	imagesAnnotation     = "fission.io/images"
	revisionAnnotation   = "fission.io/revision"
	reloadableAnnotation = "fission.io/reloadable"
)

const (
	// askTimeout is how long a fetcher gets to answer a simple call.
	askTimeout = 2 * time.Second
	// strayDelay lets a leader that has been replaced learn so before it deletes its successor's pods.
	strayDelay = 5 * time.Second
)

// custody is the time for which a runner answers for the pods, and keeps up with their state.
type custody struct {
	*Runner
	ctx context.Context
	// managedBy is the label's value on its pods, and program is what messages call their first container.
	managedBy, program string

	mu        sync.Mutex
	instances map[mirror.Key]*instance
	// adopting is set until the pods that were there at first have been seen.
	adopting bool
}

// Adopt implements [runner.Runner].
func (r *Runner) Adopt(ctx context.Context) ([]runner.Survivor, error) {
	c := &custody{Runner: r, ctx: ctx, managedBy: kube.ManagedBy, program: "runtime", instances: map[mirror.Key]*instance{}, adopting: true}
	r.custody.Store(c)
	if err := c.watch(); err != nil {
		return nil, err
	}
	var survivors []runner.Survivor
	var asking sync.WaitGroup
	c.mu.Lock()
	c.adopting = false
	for _, inst := range c.instances {
		asking.Go(func() {
			survivor, usable := inst.identify()
			if !usable {
				inst.Kill()
				return
			}
			c.mu.Lock()
			defer c.mu.Unlock()
			survivors = append(survivors, survivor)
		})
	}
	c.mu.Unlock()
	asking.Wait()
	return survivors, ctx.Err()
}

// watch returns once it has seen the pods that are there now.
func (c *custody) watch() error {
	namespaces := c.config.Namespaces
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	var feeds []*mirror.Feed
	for _, namespace := range namespaces {
		feed := mirror.NewFeed("Pod", &corev1.Pod{}, c.config.Cluster.Pods(namespace).Source(kube.ManagedByLabel+"="+c.managedBy, ""), c.see)
		feed.Dispensable = len(namespaces) > 1
		feeds = append(feeds, feed)
		go feed.Run(c.ctx, c.config.Log)
	}
	for _, feed := range feeds {
		select {
		case <-feed.Filled():
		case <-c.ctx.Done():
			return c.ctx.Err()
		}
	}
	return nil
}

func (c *custody) see(key mirror.Key, object types.Object) {
	pod, _ := object.(*corev1.Pod)
	c.mu.Lock()
	inst := c.instances[key]
	if inst == nil && pod != nil {
		inst = c.newInstance(pod)
		if c.instances[key] = inst; !c.adopting {
			time.AfterFunc(strayDelay, inst.Kill) // Its creation was given up on, or outlived a leader.
		}
	}
	c.mu.Unlock()
	if inst != nil {
		inst.see(pod)
	}
}

// track prepares for news of a pod that is about to be created.
func (c *custody) track(pod *corev1.Pod) *instance {
	c.mu.Lock()
	defer c.mu.Unlock()
	inst := c.newInstance(pod)
	c.instances[inst.key] = inst
	return inst
}

func (c *custody) untrack(inst *instance) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.instances[inst.key] == inst {
		delete(c.instances, inst.key)
	}
}

// identify works out what an earlier pool manager has made of the pod. One that it was still
// starting or specializing is not usable.
func (i *instance) identify() (s runner.Survivor, usable bool) {
	pod, _ := i.latest()
	if pod.Annotations[formatAnnotation] != format || pod.Status.PodIP == "" {
		return s, false
	}
	s = runner.Survivor{Instance: i, Namespace: pod.Namespace, Environment: pod.Labels[environmentLabel], Started: pod.CreationTimestamp.Time}
	if pod.Annotations[imagesAnnotation] == i.imagesDigest() {
		s.Digest = pod.Annotations[templateAnnotation]
	}
	fetcher := i.connect(pod)
	if !isReady(pod) {
		i.giveNotice()
	}
	if revision := pod.Annotations[revisionAnnotation]; revision != "" {
		s.Holds = runner.Content{Function: pod.Labels[functionLabel], UID: k8stypes.UID(pod.Labels[functionUIDLabel]), Revision: revision}
		go i.noteIfUnheard()
		return s, true
	}
	// The labels are written after a cold start, so only the fetcher knows for sure.
	ctx, cancel := context.WithTimeout(i.ctx, askTimeout)
	defer cancel()
	state, err := fetcher.State(ctx)
	if s.Holds = state.Holds; s.Holds.UID != "" {
		i.mu.Lock()
		i.given = i.nameplate(pod, s.Holds.Function, s.Holds.UID)
		i.mu.Unlock()
		go i.label(s.Holds)
		go i.noteIfUnheard()
		return s, true
	}
	return s, err == nil && !state.Used && isReady(pod) && state.Listening
}

// imagesDigest changes with the settings that go into every pod, so that warm pods follow an upgrade.
func (r *Runner) imagesDigest() string { return sidecar.Digest(fmt.Sprint(r.config.Images))[:16] }
