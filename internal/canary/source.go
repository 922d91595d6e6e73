package canary

import (
	"context"
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

// source is where a decision gets its facts. An object that does not exist is nil, and no error.
type source interface {
	route(context.Context, mirror.Key) (*types.HTTPTrigger, error)
	alias(context.Context, mirror.Key) (*types.FunctionAlias, error)
	function(context.Context, mirror.Key) (*types.Function, error)
	version(context.Context, mirror.Key) (*types.FunctionVersion, error)
	canariesOf(ctx context.Context, namespace string) ([]*types.CanaryConfig, error)
}

// stored is the source that is never behind.
type stored struct{ *client.Client }

func read[T types.Object](ctx context.Context, s stored, key mirror.Key) (T, error) {
	return mirror.Stored(ctx, client.Of[T](s.Client, key.Namespace), key.Name)
}

func (s stored) route(ctx context.Context, key mirror.Key) (*types.HTTPTrigger, error) {
	return read[*types.HTTPTrigger](ctx, s, key)
}

func (s stored) alias(ctx context.Context, key mirror.Key) (*types.FunctionAlias, error) {
	return read[*types.FunctionAlias](ctx, s, key)
}

func (s stored) function(ctx context.Context, key mirror.Key) (*types.Function, error) {
	return read[*types.Function](ctx, s, key)
}

func (s stored) version(ctx context.Context, key mirror.Key) (*types.FunctionVersion, error) {
	return read[*types.FunctionVersion](ctx, s, key)
}

func (s stored) canariesOf(ctx context.Context, namespace string) ([]*types.CanaryConfig, error) {
	list, err := s.CanaryConfigs(namespace).List(ctx, metav1.ListOptions{})
	return list.Items, err
}

// mirrored is the source that costs nothing to ask.
type mirrored struct {
	canaries  table[*types.CanaryConfig]
	routes    table[*types.HTTPTrigger]
	aliases   table[*types.FunctionAlias]
	functions table[*types.Function]
	versions  table[*types.FunctionVersion]
}

func newMirrored(view *mirror.View, canaryChanged func()) *mirrored {
	m := &mirrored{}
	mirror.Follow(view, func(key mirror.Key, canary *types.CanaryConfig) {
		m.canaries.set(key, canary)
		canaryChanged()
	})
	mirror.Follow(view, m.routes.set)
	mirror.Follow(view, m.aliases.set)
	mirror.Follow(view, m.functions.set)
	mirror.Follow(view, m.versions.set)
	return m
}

func (m *mirrored) route(_ context.Context, key mirror.Key) (*types.HTTPTrigger, error) {
	return m.routes.get(key), nil
}

func (m *mirrored) alias(_ context.Context, key mirror.Key) (*types.FunctionAlias, error) {
	return m.aliases.get(key), nil
}

func (m *mirrored) function(_ context.Context, key mirror.Key) (*types.Function, error) {
	return m.functions.get(key), nil
}

func (m *mirrored) version(_ context.Context, key mirror.Key) (*types.FunctionVersion, error) {
	return m.versions.get(key), nil
}

func (m *mirrored) canariesOf(_ context.Context, namespace string) ([]*types.CanaryConfig, error) {
	return slices.DeleteFunc(m.canaries.all(), func(canary *types.CanaryConfig) bool { return canary.Namespace != namespace }), nil
}

// table is the objects of one kind.
type table[T comparable] struct {
	mu      sync.Mutex
	objects map[mirror.Key]T
}

func (t *table[T]) set(key mirror.Key, object T) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.objects == nil {
		t.objects = map[mirror.Key]T{}
	}
	var gone T
	if t.objects[key] = object; object == gone {
		delete(t.objects, key)
	}
}

func (t *table[T]) get(key mirror.Key) T {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.objects[key]
}

func (t *table[T]) all() []T {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Collect(maps.Values(t.objects))
}
