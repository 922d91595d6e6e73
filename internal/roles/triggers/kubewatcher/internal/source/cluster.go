package source

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/types"
)

const (
	discoveryTimeout = 10 * time.Second
	pageTimeout      = time.Minute
	pageSize         = 500
	// Rights are checked when a watch begins, so one that is taken away counts within this time.
	watchLength = 10 * time.Minute
)

// InCluster returns the finder of all that a cluster serves.
func InCluster(cluster *kube.Cluster) Finder { return &clusterFinder{cluster: cluster} }

type clusterFinder struct {
	cluster *kube.Cluster

	// mu is held while the cluster is asked, and covers the last answer.
	mu    sync.Mutex
	asked time.Time
	kinds []kube.Kind
	err   error
}

func (f *clusterFinder) Find(ctx context.Context, query Query) (Source, error) {
	all, err := f.discover(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot ask Kubernetes for its kinds: %w", err)
	}
	kind, err := resolve(all, query.Type)
	if err != nil {
		return nil, err
	}
	return clusterSource{kind, query, f.cluster.Documents(kind, query.Namespace)}, nil
}

// discover never gives an answer that is older than its call, but those who wait together share one.
func (f *clusterFinder) discover(ctx context.Context) ([]kube.Kind, error) {
	called := time.Now()
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if f.asked.Before(called) {
		asked := time.Now()
		limited, cancel := context.WithTimeout(ctx, discoveryTimeout)
		defer cancel()
		all, err := f.cluster.Discover(limited)
		if ctx.Err() != nil { // That is no answer for the others.
			return nil, ctx.Err()
		}
		f.asked, f.kinds, f.err = asked, all, err
	}
	return f.kinds, f.err
}

type clusterSource struct {
	kind      kube.Kind
	query     Query
	documents kube.Documents
}

func (s clusterSource) Kind() kube.Kind { return s.kind }

func (s clusterSource) List(ctx context.Context, each func(Object)) (string, error) {
	for options := (metav1.ListOptions{LabelSelector: s.query.Selector, Limit: pageSize}); ; {
		limited, cancel := context.WithTimeout(ctx, pageTimeout)
		page, err := s.documents.List(limited, options)
		cancel()
		if err != nil {
			return "", s.explain(err)
		}
		for _, item := range page.Items {
			object, err := parse(s.kind, item)
			if err != nil {
				return "", err
			}
			each(object)
		}
		if options.Continue = page.Continue; page.Continue == "" {
			return page.ResourceVersion, nil
		}
	}
}

func (s clusterSource) Watch(ctx context.Context, position string) (Feed, error) {
	stream, err := s.documents.Watch(ctx, metav1.ListOptions{
		LabelSelector: s.query.Selector, ResourceVersion: position, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(watchLength.Seconds())),
	})
	if err != nil {
		return nil, s.explain(err)
	}
	context.AfterFunc(ctx, func() { stream.Close() })
	events := json.NewDecoder(stream)
	return func() (Change, error) {
		var event struct {
			Type   watch.EventType
			Object json.RawMessage
		}
		if events.Decode(&event) != nil {
			return Change{}, io.EOF
		}
		if event.Type == watch.Error {
			failure := &apierrors.StatusError{}
			if err := json.Unmarshal(event.Object, &failure.ErrStatus); err != nil {
				return Change{}, err
			}
			return Change{}, s.explain(failure)
		}
		object, err := parse(s.kind, event.Object)
		return Change{event.Type, object}, err
	}, nil
}

func (s clusterSource) explain(err error) error {
	if apierrors.IsForbidden(err) {
		return Obstaclef(types.ReasonWatchForbidden, "the platform may not list and watch %s in namespace %q; "+
			"add to the chart's kubewatcher.extraRules: {apiGroups: [%q], resources: [%s]}",
			s.kind, s.query.Namespace, s.kind.Group, s.kind.Plural)
	}
	return fmt.Errorf("cannot watch %s: %w", s.kind, err)
}
