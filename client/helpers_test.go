package client_test

import (
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

// environment returns a valid object, with a tier label if one is given.
func environment(name string, tier ...string) *types.Environment {
	env := &types.Environment{Spec: types.EnvironmentSpec{Version: 3, Runtime: types.Runtime{Image: "node"}}}
	env.Name = name
	for _, tier := range tier {
		env.Labels = map[string]string{"tier": tier}
	}
	return env
}

func route(name, path string, methods ...string) *types.HTTPTrigger {
	return &types.HTTPTrigger{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       types.HTTPTriggerSpec{RelativeURL: path, Methods: methods, FunctionReference: types.FunctionReference{Name: "hello"}},
	}
}

func create[T types.Object](t *testing.T, in client.Collection[T], object T) T {
	t.Helper()
	created, err := in.Create(t.Context(), object)
	testkit.Must(t, err)
	return created
}

// update stores an edited copy of the object.
func update[T types.Object](t *testing.T, in client.Collection[T], object T, edit func(T)) T {
	t.Helper()
	object = object.DeepCopyObject().(T)
	edit(object)
	updated, err := in.Update(t.Context(), object)
	testkit.Must(t, err)
	return updated
}

func get[T types.Object](t *testing.T, in client.Collection[T], name string) T {
	t.Helper()
	object, err := in.Get(t.Context(), name)
	testkit.Must(t, err)
	return object
}

func remove[T types.Object](t *testing.T, in client.Collection[T], name string) {
	t.Helper()
	testkit.Must(t, in.Delete(t.Context(), name, metav1.Preconditions{}))
}

func list[T types.Object](t *testing.T, in client.Collection[T], options metav1.ListOptions) client.List[T] {
	t.Helper()
	found, err := in.List(t.Context(), options)
	testkit.Must(t, err)
	return found
}

func names[T types.Object](found client.List[T]) (names []string) {
	for _, object := range found.Items {
		names = append(names, object.GetNamespace()+"/"+object.GetName())
	}
	return names
}

func grow(env *types.Environment) { env.Spec.Poolsize++ }

func setTier(tier string) func(*types.Environment) {
	return func(env *types.Environment) { env.Labels = map[string]string{"tier": tier} }
}

func refused(t *testing.T, what string, err error, want metav1.StatusReason) {
	t.Helper()
	if got := apierrors.ReasonForError(err); got != want {
		t.Errorf("%s: got error %v (reason %q), want reason %s", what, err, got, want)
	}
}

func errorOf[V any](_ V, err error) error { return err }
