package crd

import (
	"context"
	"maps"
	"net/http"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/types"
)

// Update implements [store.Backend]. It edits the stored document, so what other tools have put
// there stays, and starts again if any write comes between.
func (s *Store) Update(ctx context.Context, kind kinds.Kind, object types.Object) (types.Object, error) {
	if kind.Native() {
		return s.updateNative(ctx, kind, object)
	}
	wanted, err := encodeSpec(kind, object)
	if err != nil {
		return nil, err
	}
	for {
		stored, err := s.get(ctx, kind, wanted.Namespace, wanted.Name)
		if err != nil {
			return nil, err
		}
		if err := s.requireFresh(ctx, kind, wanted, stored); err != nil {
			return nil, err
		}
		edited, changed := stored.editedTo(kind, wanted)
		if !changed {
			return stored.decode(kind), nil
		}
		held := kinds.Claims(stored.decode(kind))
		added := slices.DeleteFunc(kinds.Claims(object), func(claim string) bool { return slices.Contains(held, claim) })
		var written document
		err = s.claim(ctx, kind, object, added, func(ctx context.Context) (err error) {
			written, err = send(ctx, s.request(http.MethodPut, kind, wanted.Namespace).Name(wanted.Name), edited)
			return explain(err, kind, wanted.Namespace, wanted.Name)
		})
		if err == nil {
			return written.decode(kind), nil
		} else if !apierrors.IsConflict(err) {
			return nil, err
		}
	}
}

// relabelled returns the document with the labels and annotations of another.
func (d document) relabelled(wanted document) (edited document) {
	edited = d
	edited.Labels, edited.Annotations = wanted.Labels, maps.Clone(wanted.Annotations)
	for _, key := range []string{corev1.LastAppliedConfigAnnotation, kinds.AnnotationCreated} {
		if value, set := d.Annotations[key]; set {
			metav1.SetMetaDataAnnotation(&edited.ObjectMeta, key, value)
		}
	}
	return edited
}

// editedTo returns the document with the spec, labels and annotations of another.
func (d document) editedTo(kind kinds.Kind, wanted document) (edited document, changed bool) {
	edited = d.relabelled(wanted)
	// Another spelling of the same spec, such as kubectl's with its empty fields, is no new generation.
	if current, err := encodeSpec(kind, d.decode(kind)); err != nil || !reflect.DeepEqual(current.Spec, wanted.Spec) {
		edited.Spec, changed = wanted.Spec, true
	}
	return edited, changed || !edited.labelledLike(d)
}

func (d document) labelledLike(other document) bool {
	return maps.Equal(d.Labels, other.Labels) && maps.Equal(d.Annotations, other.Annotations)
}

// requireFresh refuses an update based on another object of the same name, or on a version since
// which more than the status has changed. It learns that from the cluster's history, which goes
// back some minutes; an older basis is a conflict.
func (s *Store) requireFresh(ctx context.Context, kind kinds.Kind, basis, stored document) error {
	if basis.UID != "" && basis.UID != stored.UID {
		return store.Changed(kind, &stored)
	}
	if basis.ResourceVersion == "" || basis.ResourceVersion == stored.ResourceVersion {
		return nil
	}
	if order, err := resourceversion.CompareResourceVersion(basis.ResourceVersion, stored.ResourceVersion); err != nil || order > 0 {
		return store.Changed(kind, &stored)
	}
	var then documentList
	err := call(ctx, s.selection(kind, stored.Namespace, metav1.ListOptions{
		FieldSelector:   fields.OneTermEqualSelector("metadata.name", stored.Name).String(),
		ResourceVersion: basis.ResourceVersion, ResourceVersionMatch: metav1.ResourceVersionMatchExact,
	}), &then)
	if err != nil && !apierrors.IsResourceExpired(err) {
		return explain(err, kind, stored.Namespace, stored.Name)
	}
	if len(then.Items) == 1 {
		was := then.Items[0]
		if was.UID == stored.UID && was.Generation == stored.Generation && was.labelledLike(stored) {
			return nil
		}
	}
	return store.Changed(kind, &stored)
}
