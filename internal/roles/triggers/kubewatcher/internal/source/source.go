// Package source finds the kind that a watch trigger names, and lists and watches its objects: in a
// cluster, or in the platform's own store.
package source

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/watch"

	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/internal/mirror"
)

// Query is what a trigger asks for.
type Query struct {
	// Type is a name of a kind.
	Type      string
	Namespace string
	Selector  string
}

// Finder knows the kinds of one setting.
type Finder interface {
	Find(ctx context.Context, query Query) (Source, error)
}

// Source is the objects that a query selects.
type Source interface {
	Kind() kube.Kind
	// List calls each for every object, and returns the position from which to watch.
	List(ctx context.Context, each func(Object)) (position string, err error)
	// Watch reports the changes after a position, until ctx ends. If those are no longer on record,
	// it or the feed fails with a 410.
	Watch(ctx context.Context, position string) (Feed, error)
}

// Feed waits for the next change. It returns io.EOF once the watch has been dropped.
type Feed func() (Change, error)

// Change is an event of a watch. Of a bookmark's object, only the resource version counts.
type Change struct {
	Type   watch.EventType
	Object Object
}

// Obstacle is an error that says what a trigger's condition should.
type Obstacle struct{ mirror.Problem }

// Obstaclef returns an [Obstacle].
func Obstaclef(reason, format string, args ...any) error {
	return &Obstacle{mirror.Problem{Reason: reason, Message: fmt.Sprintf(format, args...)}}
}

func (o *Obstacle) Error() string { return o.Message }
