// Package kinds is the table of resource kinds: their names, their routes, and the rules that
// every store applies to them.
package kinds

import (
	"fmt"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"example.com/fission-bundle/types"
)

// Kind describes one kind of resource.
type Kind struct {
	// Name is the value of an object's kind field, and the name of its Go type.
	Name string
	// Noun is what messages call it.
	Noun string
	// Path is its collection in the REST API.
	Path   string
	goType reflect.Type
}

// Of returns the kind of T, which must be a pointer to a resource, a secret or a config map.
func Of[T types.Object]() Kind {
	goType := reflect.TypeFor[T]().Elem()
	kind := func(noun, path string) Kind { return Kind{goType.Name(), noun, "/v2/" + path, goType} }
	var object T
	switch any(object).(type) {
	case *types.Package:
		return kind("package", "packages")
	case *types.Function:
		return kind("function", "functions")
	case *types.Environment:
		return kind("environment", "environments")
	case *types.HTTPTrigger:
		return kind("route", "triggers/http")
	case *types.TimeTrigger:
		return kind("time trigger", "triggers/time")
	case *types.MessageQueueTrigger:
		return kind("message queue trigger", "triggers/messagequeue")
	case *types.KubernetesWatchTrigger:
		return kind("watch trigger", "watches")
	case *types.CanaryConfig:
		return kind("canary config", "canaryconfigs")
	case *types.FunctionVersion:
		return kind("version", "functionversions")
	case *types.FunctionAlias:
		return kind("alias", "functionaliases")
	case *corev1.Secret:
		return kind("secret", "secrets")
	case *corev1.ConfigMap:
		return kind("config map", "configmaps")
	}
	panic(fmt.Sprintf("kinds: %T is not a resource", object))
}

// All returns every kind that is not native.
func All() []Kind {
	return []Kind{
		Of[*types.Package](), Of[*types.Function](), Of[*types.Environment](), Of[*types.HTTPTrigger](),
		Of[*types.TimeTrigger](), Of[*types.MessageQueueTrigger](), Of[*types.KubernetesWatchTrigger](), Of[*types.CanaryConfig](),
		Of[*types.FunctionVersion](), Of[*types.FunctionAlias](),
	}
}

// New returns an empty object of this kind.
func (k Kind) New() types.Object { return reflect.New(k.goType).Interface().(types.Object) }

// Plural is the kind's resource in Kubernetes.
func (k Kind) Plural() string { return plural(strings.ToLower(k.Name)) }

// Nouns is what messages call several.
func (k Kind) Nouns() string { return plural(k.Noun) }

func plural(word string) string {
	if strings.HasSuffix(word, "s") {
		return word + "es"
	}
	return word + "s"
}

// GroupVersionKind is what an object of this kind says of itself.
func (k Kind) GroupVersionKind() schema.GroupVersionKind {
	if k.Native() {
		return corev1.SchemeGroupVersion.WithKind(k.Name)
	}
	return schema.FromAPIVersionAndKind(types.APIVersion, k.Name)
}
