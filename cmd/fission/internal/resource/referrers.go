package resource

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/types"
)

// Targeting lists the triggers, aliases or functions that send calls to a function: those of the call's namespace, or of all with -A.
func Targeting[T types.Object](ctx context.Context, call *command.Call, function string) ([]T, error) {
	return having(ctx, client.Of[T](call.Resources, scope(call)), store.TargetField, function)
}

// PackageUsers lists the functions that run a package.
func PackageUsers(ctx context.Context, call *command.Call, namespace, name string) ([]*types.Function, error) {
	return having(ctx, call.Resources.Functions(namespace), store.PackageField, name)
}

// having leaves the selecting to the platform, since a namespace can have many thousands of objects.
func having[T types.Object](ctx context.Context, objects client.Collection[T], field, value string) ([]T, error) {
	selector := fields.OneTermEqualSelector(field, value)
	list, err := objects.List(ctx, metav1.ListOptions{FieldSelector: selector.String()})
	if apierrors.IsBadRequest(err) { // An older platform cannot select them.
		list, err = objects.List(ctx, metav1.ListOptions{})
	}
	// Spec files pass over selectors.
	return slices.DeleteFunc(list.Items, func(object T) bool { return !store.Selects(selector, object) }), err
}
