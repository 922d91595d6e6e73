package source

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/kube"
)

// Object is one state of a watched object.
type Object struct {
	// Identity differs from that of an earlier object with the same name.
	Identity        string
	ResourceVersion string
	// Version differs between two states if the change is worth reporting.
	Version string
	// JSON has the apiVersion and the kind.
	JSON []byte
}

func parse(kind kube.Kind, document []byte) (Object, error) {
	var members map[string]json.RawMessage
	var metadata struct{ Name, UID, ResourceVersion string }
	if err := errors.Join(json.Unmarshal(document, &members), json.Unmarshal(members["metadata"], &metadata)); err != nil {
		return Object{}, fmt.Errorf("one of the %s cannot be read: %w", kind, err)
	}
	members["apiVersion"], _ = json.Marshal(kind.GroupVersion().String()) // Text always encodes.
	members["kind"], _ = json.Marshal(kind.Kind)
	object := Object{Identity: metadata.Name + "/" + metadata.UID, ResourceVersion: metadata.ResourceVersion, Version: metadata.ResourceVersion}
	object.JSON, _ = json.Marshal(members) // They came from JSON.
	if recordsDeliveries(kind) {
		object.Version = digestWithoutDeliveries(object.JSON)
	}
	return object, nil
}

func recordsDeliveries(kind kube.Kind) bool {
	for _, own := range kinds.All() {
		if own.GroupVersionKind().GroupKind() == kind.GroupKind() {
			return kinds.Deliveries(own.New()) != nil
		}
	}
	return false
}

// digestWithoutDeliveries leaves out what a trigger's own calls change. Were that reported, each
// delivery about a trigger could bring on another.
func digestWithoutDeliveries(trigger []byte) string {
	var fields map[string]any
	_ = json.Unmarshal(trigger, &fields) // parse made it.
	unstructured.RemoveNestedField(fields, "metadata", "resourceVersion")
	unstructured.RemoveNestedField(fields, "metadata", "managedFields")
	unstructured.RemoveNestedField(fields, "status", "lastDelivery")
	unstructured.RemoveNestedField(fields, "status", "lastError")
	rest, _ := json.Marshal(fields)
	return fmt.Sprintf("%x", sha256.Sum256(rest))
}

// Abridge cuts an object's JSON down to what identifies it, with its labels if the result then fits a size.
func Abridge(document []byte, size int) []byte {
	var whole metav1.PartialObjectMetadata
	_ = json.Unmarshal(document, &whole) // What does not decode is left out.
	brief := metav1.PartialObjectMetadata{TypeMeta: whole.TypeMeta, ObjectMeta: metav1.ObjectMeta{
		Name: whole.Name, Namespace: whole.Namespace, UID: whole.UID, ResourceVersion: whole.ResourceVersion,
		CreationTimestamp: whole.CreationTimestamp, Labels: whole.Labels,
	}}
	abridged, _ := json.Marshal(brief)
	if len(abridged) > size {
		brief.Labels = nil
		abridged, _ = json.Marshal(brief)
	}
	return abridged
}
