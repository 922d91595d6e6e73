package specdir

import (
	"fmt"
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/buildstate"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// Kinds are those that specs declare, each after those that it refers to.
func Kinds() []kinds.Kind {
	return []kinds.Kind{
		kinds.Of[*corev1.Secret](), kinds.Of[*corev1.ConfigMap](), kinds.Of[*types.Environment](), kinds.Of[*types.Package](),
		kinds.Of[*types.Function](), kinds.Of[*types.FunctionAlias](), kinds.Of[*types.HTTPTrigger](), kinds.Of[*types.TimeTrigger](),
		kinds.Of[*types.MessageQueueTrigger](), kinds.Of[*types.KubernetesWatchTrigger](), kinds.Of[*types.CanaryConfig](),
	}
}

// Key names an object.
type Key struct {
	Kind            kinds.Kind
	Namespace, Name string
}

// KeyOf returns an object's key.
func KeyOf(kind kinds.Kind, object types.Object) Key {
	return Key{kind, object.GetNamespace(), object.GetName()}
}

// KeyFor returns the key of the object of type T with that namespace and name.
func KeyFor[T types.Object](namespace, name string) Key { return Key{kinds.Of[T](), namespace, name} }

// Short is the name, with the namespace unless that is the default one.
func (k Key) Short() string {
	if k.Namespace == metav1.NamespaceDefault {
		return k.Name
	}
	return k.Namespace + "/" + k.Name
}

func (k Key) String() string { return fmt.Sprintf("%s %q", k.Kind.Noun, k.Short()) }

// Plain returns a copy of an object with only what a person declares, in the form that it is stored in.
func Plain(kind kinds.Kind, object types.Object) types.Object {
	object = object.DeepCopyObject().(types.Object)
	object.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind())
	metadata := object.(metav1.ObjectMetaAccessor).GetObjectMeta().(*metav1.ObjectMeta)
	*metadata = metav1.ObjectMeta{Name: metadata.Name, Namespace: metadata.Namespace, Labels: metadata.Labels, Annotations: metadata.Annotations}
	maps.DeleteFunc(metadata.Annotations, func(key, _ string) bool { return isPlatformsNote(key) })
	if status := reflect.ValueOf(object).Elem().FieldByName("Status"); status.IsValid() {
		status.SetZero()
	}
	switch o := object.(type) {
	case *types.Function:
		o.Spec.Package.PackageRef.ResourceVersion = ""
	case *types.Package:
		wire.AwaitFunctions(o)
	case *types.Environment:
		dropBareContainer(o.Spec.Runtime.PodSpec)
		dropBareContainer(o.Spec.Builder.PodSpec)
	}
	kinds.DropEmptySections(object)
	kinds.Settle(object, nil)
	return object
}

// dropBareContainer removes the one with nothing but a name, which Fission writes into every environment.
func dropBareContainer(pod *corev1.PodSpec) {
	if pod != nil && len(pod.Containers) == 1 && equality.Semantic.DeepEqual(pod.Containers[0], corev1.Container{Name: pod.Containers[0].Name}) {
		pod.Containers = nil
	}
}

func isPlatformsNote(annotation string) bool {
	switch annotation {
	case kinds.AnnotationCreated, buildstate.BuiltFromAnnotation, corev1.LastAppliedConfigAnnotation:
		return true
	}
	return false
}

// setNamespace maps an object's namespace, and those of its references.
func setNamespace(object types.Object, to func(stated string) string) {
	object.SetNamespace(to(object.GetNamespace()))
	reference := func(name string, namespace *string) {
		if name != "" {
			*namespace = to(*namespace)
		} else {
			*namespace = ""
		}
	}
	switch o := object.(type) {
	case *types.Package:
		reference(o.Spec.Environment.Name, &o.Spec.Environment.Namespace)
	case *types.Function:
		reference(o.Spec.Environment.Name, &o.Spec.Environment.Namespace)
		reference(o.Spec.Package.PackageRef.Name, &o.Spec.Package.PackageRef.Namespace)
		for _, mounts := range [][]types.MountReference{o.Spec.Secrets, o.Spec.ConfigMaps} {
			for i := range mounts {
				reference(mounts[i].Name, &mounts[i].Namespace)
			}
		}
	case *types.KubernetesWatchTrigger:
		o.Spec.Namespace = to(o.Spec.Namespace)
	}
}

// DropNamespace makes an object one that goes to whichever namespace it is applied in.
func DropNamespace(object types.Object) { setNamespace(object, func(string) string { return "" }) }
