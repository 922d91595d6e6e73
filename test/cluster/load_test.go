//go:build cluster

package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/fission-bundle/internal/testkit"
)

// longestLoad ends a load whose test has hung.
const longestLoad = 10 * time.Minute

// load is callers that post to a function, one request after another. Half keep their connections.
type load struct {
	t *testing.T

	mu       sync.Mutex
	answers  []answer
	failures []error
}

func startLoad(t *testing.T, url string, callers int) *load {
	l := &load{t: t}
	ctx, stop := context.WithTimeout(t.Context(), longestLoad)
	var calling sync.WaitGroup
	for i := range callers {
		calling.Go(func() {
			transport := &http.Transport{DisableKeepAlives: i%2 == 0}
			defer transport.CloseIdleConnections()
			for ctx.Err() == nil {
				l.record(postWith(transport, url).decode())
			}
		})
	}
	t.Cleanup(func() {
		stop()
		calling.Wait()
		t.Logf("%d requests were answered, and %d failed", len(l.answers), len(l.failures))
	})
	return l
}

func (l *load) record(a answer, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil {
		l.failures = append(l.failures, fmt.Errorf("at %s: %w", time.Now().Format(time.StampMilli), err))
	} else {
		l.answers = append(l.answers, a)
	}
}

func (l *load) soFar() (answers []answer, failures []error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clip(l.answers), slices.Clip(l.failures)
}

// next returns the next n answers. It ends the test if any request has failed since the load began.
func (l *load) next(n int) []answer {
	l.t.Helper()
	before, _ := l.soFar()
	testkit.Eventually(l.t, func() error {
		if answers, failures := l.soFar(); len(answers) < len(before)+n && failures == nil {
			return fmt.Errorf("only %d of %d requests were answered", len(answers)-len(before), n)
		}
		return nil
	})
	answers, failures := l.soFar()
	if failures != nil {
		l.t.Fatalf("%d requests failed, such as: %v", len(failures), errors.Join(failures[:min(len(failures), 3)]...))
	}
	return answers[len(before):][:n]
}

// wantOnly checks that all requests so far went to one pod, which never had more than so many at once.
func (l *load) wantOnly(pod string, most int) {
	l.t.Helper()
	l.next(50)
	answers, _ := l.soFar()
	if pods := podsOf(answers); !pods.Equal(sets.New(pod)) {
		l.t.Fatalf("pods %v have answered, not only %s", sets.List(pods), pod)
	}
	if got := answers[len(answers)-1].Most; got > most {
		l.t.Fatalf("the pod has had %d requests at once, and may have %d", got, most)
	}
}

func podsOf(answers []answer) sets.Set[string] {
	pods := sets.New[string]()
	for _, a := range answers {
		pods.Insert(a.Pod)
	}
	return pods
}
