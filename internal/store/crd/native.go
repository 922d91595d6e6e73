package crd

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/types"
)

// content is what a secret or a config map has in place of a spec.
type content struct {
	Type       corev1.SecretType `json:"type,omitempty"`
	Immutable  *bool             `json:"immutable,omitempty"`
	Data       json.RawMessage   `json:"data,omitempty"`
	BinaryData json.RawMessage   `json:"binaryData,omitempty"`
}

func (d document) decodeNative(kind kinds.Kind) types.Object {
	object := kind.New()
	d.ManagedFields = nil
	_ = convert(d, object) // Kubernetes has the same type.
	object.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind())
	if secret, isSecret := object.(*corev1.Secret); isSecret {
		for key, value := range secret.Data {
			if value == nil { // That would pass for a concealed one.
				secret.Data[key] = []byte{}
			}
		}
	}
	kinds.Settle(object, nil)
	return object
}

// withholds reports whether an object is one that the platform itself rests on, or holds the
// credentials of others. No list or watch has it, and it can be neither read nor written.
func (s *Store) withholds(kind kinds.Kind, d document) bool {
	switch kind.Name {
	case "Secret":
		return d.Namespace == s.home && d.Name == kube.CredentialsSecret || slices.Contains(kinds.ReservedSecretTypes(), d.Type)
	case "ConfigMap":
		return d.Name == kube.InstancesConfigMap
	}
	return false
}

func withheld(kind kinds.Kind, d document) error {
	return store.Errorf(http.StatusForbidden, metav1.StatusReasonForbidden,
		"%s %q in namespace %q belongs to the platform or the cluster, and is not for functions; use another name", kind.Noun, d.Name, d.Namespace)
}

// sparing narrows a field selector, so that Helm's releases, which are large, are not even sent.
func sparing(kind kinds.Kind, selector string) string {
	if kind.Name == "Secret" {
		for _, reserved := range kinds.ReservedSecretTypes() {
			selector += ",type!=" + string(reserved)
		}
	}
	return strings.TrimPrefix(selector, ",")
}

// updateNative keeps what other tools have put in the metadata, and starts again if an update that
// has no version of its own meets another write.
func (s *Store) updateNative(ctx context.Context, kind kinds.Kind, object types.Object) (types.Object, error) {
	for {
		stored, err := s.get(ctx, kind, object.GetNamespace(), object.GetName())
		if err != nil {
			return nil, err
		}
		if uid, version := object.GetUID(), object.GetResourceVersion(); uid != "" && uid != stored.UID || version != "" && version != stored.ResourceVersion {
			return nil, store.Changed(kind, &stored)
		}
		old := stored.decode(kind)
		admitted, err := store.Admit(kind, object, old)
		if err != nil {
			return nil, err
		}
		wanted, err := encode(kind, admitted)
		if err != nil {
			return nil, err
		}
		edited := stored.relabelled(wanted)
		if edited.content = wanted.content; equality.Semantic.DeepEqual(edited.decode(kind), old) {
			return old, nil
		}
		written, err := send(ctx, s.request(http.MethodPut, kind, stored.Namespace).Name(stored.Name), edited)
		if err == nil {
			return written.decode(kind), nil
		} else if !apierrors.IsConflict(err) {
			return nil, explain(err, kind, stored.Namespace, stored.Name)
		}
	}
}
