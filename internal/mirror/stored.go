package mirror

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/types"
)

// Stored asks the store for an object that a mirror may be late with. It returns nil only if that is
// certainly gone. It lists, since Get also calls an object not found if its namespace is not served.
func Stored[T types.Object](ctx context.Context, from client.Collection[T], name string) (object T, err error) {
	list, err := from.List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()})
	if err == nil && len(list.Items) > 0 {
		object = list.Items[0]
	}
	return object, err
}
