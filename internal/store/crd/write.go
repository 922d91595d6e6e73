package crd

import (
	"context"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/types"
)

// Create implements [store.Backend].
func (s *Store) Create(ctx context.Context, kind kinds.Kind, object types.Object) (types.Object, error) {
	_, err := s.scopes(object.GetNamespace())
	if err == nil && kind.Native() {
		object, err = store.Admit(kind, object, nil)
	}
	if err != nil {
		return nil, err
	}
	doc, err := encodeSpec(kind, object)
	if err != nil {
		return nil, err
	}
	if s.withholds(kind, doc) {
		return nil, withheld(kind, doc)
	}
	doc.ObjectMeta = metav1.ObjectMeta{ // The rest is the cluster's to give.
		Namespace: doc.Namespace, Name: doc.Name, Labels: doc.Labels, Annotations: doc.Annotations,
		Finalizers: doc.Finalizers, OwnerReferences: doc.OwnerReferences,
	}
	switch object.(type) {
	case *types.HTTPTrigger, *types.MessageQueueTrigger: // Their exact age counts.
		metav1.SetMetaDataAnnotation(&doc.ObjectMeta, kinds.AnnotationCreated, time.Now().UTC().Format(metav1.RFC3339Micro))
	}
	var created document
	err = s.claim(ctx, kind, object, kinds.Claims(object), func(ctx context.Context) (err error) {
		created, err = send(ctx, s.request(http.MethodPost, kind, doc.Namespace), doc)
		return explain(err, kind, doc.Namespace, doc.Name)
	})
	if err != nil {
		return nil, err
	}
	return created.decode(kind), nil
}

// encodeSpec is encode for a write of the spec, which must then be whole.
func encodeSpec(kind kinds.Kind, object types.Object) (document, error) {
	if cause, partial := object.GetAnnotations()[types.AnnotationUnreadable]; partial {
		return document{}, store.BadRequestf("%s %q was read only in part, so it cannot be written back: %s", kind.Noun, object.GetName(), cause)
	}
	doc, err := encode(kind, object)
	doc.Status = nil
	return doc, err
}

// UpdateStatus implements [store.Backend]. Kubernetes takes nothing but the status from such a
// write, so a spec that was read only in part comes to no harm.
func (s *Store) UpdateStatus(ctx context.Context, kind kinds.Kind, object types.Object) (types.Object, error) {
	if err := s.absent(kind, object.GetNamespace(), object.GetName()); err != nil {
		return nil, err
	}
	doc, err := encode(kind, object)
	if err != nil {
		return nil, err
	}
	for {
		if wellFormed(doc.ResourceVersion) {
			written, err := send(ctx, s.request(http.MethodPut, kind, doc.Namespace).Name(doc.Name).SubResource("status"), doc)
			if err == nil {
				return written.decode(kind), nil
			} else if !apierrors.IsConflict(err) {
				return nil, explain(err, kind, doc.Namespace, doc.Name)
			}
		}
		stored, err := s.get(ctx, kind, doc.Namespace, doc.Name)
		if err != nil {
			return nil, err
		}
		if object.GetResourceVersion() != "" || doc.UID != "" && doc.UID != stored.UID {
			return nil, store.Changed(kind, &stored)
		}
		doc.ResourceVersion = stored.ResourceVersion // Kubernetes has no unconditional update.
	}
}

// Delete implements [store.Backend]. An object with finalizers stays until they are removed.
func (s *Store) Delete(ctx context.Context, kind kinds.Kind, namespace, name string, only metav1.Preconditions) error {
	if err := s.absent(kind, namespace, name); err != nil {
		return err
	}
	if kind.Native() {
		if _, err := s.get(ctx, kind, namespace, name); err != nil { // It may be one that is withheld.
			return err
		}
	}
	_, err := send(ctx, s.request(http.MethodDelete, kind, namespace).Name(name), metav1.DeleteOptions{Preconditions: &only})
	if !apierrors.IsConflict(err) {
		return explain(err, kind, namespace, name)
	}
	stored, err := s.get(ctx, kind, namespace, name)
	if err != nil {
		return err
	}
	return store.Changed(kind, &stored)
}
