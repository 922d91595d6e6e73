package crd

import (
	"context"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/types"
)

// document is an object as Kubernetes holds it. Its metadata always decodes, but the schemas are
// loose, so its spec and status may not.
type document struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`
	Spec              map[string]json.RawMessage `json:"spec,omitempty"`
	Status            json.RawMessage            `json:"status,omitempty"`
	content
}

// encode returns the document of a normalized object.
func encode(kind kinds.Kind, object types.Object) (doc document, err error) {
	if object, err = store.Normalize(kind, object); err != nil {
		return doc, err
	}
	err = convert(object, &doc)
	return doc, err
}

// decode cannot fail: one bad object must not hide the others, nor its own status.
func (d document) decode(kind kinds.Kind) types.Object {
	if kind.Native() {
		return d.decodeNative(kind)
	}
	object := kind.New()
	if convert(document{Spec: d.Spec, Status: d.Status}, object) != nil {
		object = d.salvage(kind)
	}
	cause := object.GetAnnotations()[types.AnnotationUnreadable]

	metadata := object.(metav1.ObjectMetaAccessor).GetObjectMeta().(*metav1.ObjectMeta)
	d.DeepCopyInto(metadata)
	metadata.ManagedFields = nil
	if delete(metadata.Annotations, types.AnnotationUnreadable); cause != "" {
		metav1.SetMetaDataAnnotation(metadata, types.AnnotationUnreadable, cause)
	}
	object.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind())
	kinds.DropEmptySections(object)

	// Kubernetes takes no status with a new object, and a second write would race the roles. So the
	// first status is worked out on reading.
	if d.Status == nil {
		kinds.InitializeStatus(object)
	}
	return object
}

// salvage decodes the status if it fits, and each field of the spec that does.
func (d document) salvage(kind kinds.Kind) types.Object {
	fits := func(part document) bool { return convert(part, kind.New()) == nil }
	good := document{Spec: map[string]json.RawMessage{}}
	for name, value := range d.Spec {
		if fits(document{Spec: map[string]json.RawMessage{name: value}}) {
			good.Spec[name] = value
		}
	}
	if fits(document{Status: d.Status}) {
		good.Status = d.Status
	}
	if len(good.Spec) < len(d.Spec) {
		spec, _ := json.Marshal(document{Spec: d.Spec}) // It came from JSON.
		good.Annotations = map[string]string{types.AnnotationUnreadable: kind.Misfit(spec) + "; correct it with kubectl"}
	}
	object := kind.New()
	_ = convert(good, object) // Each part fits.
	return object
}

func convert(from, into any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// call makes a request, and decodes the JSON of its reply.
func call(ctx context.Context, request *rest.Request, reply any) error {
	result := request.Do(ctx)
	if err := result.Error(); err != nil { // Unlike Raw, it reads the Status in the body.
		return err
	}
	body, _ := result.Raw()
	return json.Unmarshal(body, reply)
}

// send makes a request with a body, and returns the reply's document.
func send(ctx context.Context, request *rest.Request, body any) (reply document, err error) {
	data, err := json.Marshal(body)
	if err != nil {
		return reply, err
	}
	err = call(ctx, request.SetHeader("Content-Type", "application/json").Body(data), &reply)
	return reply, err
}
