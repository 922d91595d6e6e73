package types

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const wordCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

// checker gathers what is wrong with one object.
//
// +kubebuilder:object:generate=false
type checker struct {
	namespace string
	errs      field.ErrorList
	// partial is set if part of the spec is missing, so that further faults would mislead.
	partial bool
}

// check examines an object's metadata, and returns the checker and the path for its spec.
func check(object metav1.Object) (*checker, *field.Path) {
	var named checker
	named.name(field.NewPath("metadata", "name"), object.GetName())
	c, spec := checkAllButName(object)
	c.errs = append(named.errs, c.errs...)
	return c, spec
}

func checkAllButName(object metav1.Object) (*checker, *field.Path) {
	c := &checker{namespace: object.GetNamespace()}
	metadata := field.NewPath("metadata")
	c.name(metadata.Child("namespace"), object.GetNamespace())
	c.add(metavalidation.ValidateLabels(object.GetLabels(), metadata.Child("labels"))...)
	c.add(apivalidation.ValidateAnnotations(object.GetAnnotations(), metadata.Child("annotations"))...)
	if cause, unreadable := object.GetAnnotations()[AnnotationUnreadable]; unreadable {
		c.invalid(field.NewPath("spec"), field.OmitValueType{}, cause)
		c.partial = true
	}
	return c, field.NewPath("spec")
}

func (c *checker) add(errs ...*field.Error) {
	if !c.partial {
		c.errs = append(c.errs, errs...)
	}
}

func (c *checker) invalid(at *field.Path, value any, why string) {
	c.add(field.Invalid(at, value, why))
}

func (c *checker) forbid(at *field.Path, why string) { c.add(field.Forbidden(at, why)) }

func (c *checker) require(at *field.Path, value, hint string) {
	if value == "" {
		c.add(field.Required(at, hint))
	}
}

func (c *checker) name(at *field.Path, name string) {
	c.require(at, name, "")
	if name != "" && len(validation.IsDNS1123Label(name)) > 0 {
		c.invalid(at, name, "must be at most 63 lower-case letters, digits and dashes, with no dash at either end")
	}
}

func (c *checker) reference(at *field.Path, name, namespace string) {
	c.name(at.Child("name"), name)
	c.sameNamespace(at.Child("namespace"), namespace)
}

func (c *checker) sameNamespace(at *field.Path, namespace string) {
	if namespace != "" && namespace != c.namespace {
		c.invalid(at, namespace, fmt.Sprintf("must be the object's own namespace, %q", c.namespace))
	}
}

func (c *checker) between(at *field.Path, n, least, most int) {
	if n < least || n > most {
		c.invalid(at, n, fmt.Sprintf("must be from %d to %d", least, most))
	}
}

// count accepts a number of things or of seconds. The bound keeps durations from overflowing.
func (c *checker) count(at *field.Path, n int) { c.between(at, n, 0, math.MaxInt32) }

// oneOf accepts the empty string too, which stands for the default.
func oneOf[S ~string](c *checker, at *field.Path, value S, allowed ...S) {
	if value != "" && !slices.Contains(allowed, value) {
		c.add(field.NotSupported(at, string(value), allowed))
	}
}

func (c *checker) resources(at *field.Path, r corev1.ResourceRequirements) {
	for _, name := range slices.Sorted(maps.Keys(r.Requests)) {
		request := r.Requests[name]
		if limit, limited := r.Limits[name]; limited && !limit.IsZero() && request.Cmp(limit) > 0 {
			c.invalid(at.Child("requests").Key(string(name)), request.String(), "must not be more than its limit, "+limit.String())
		}
	}
}

func (c *checker) variables(at *field.Path, variables []corev1.EnvVar) {
	seen := map[string]bool{}
	for i, variable := range variables {
		name := at.Index(i).Child("name")
		if variable.Name == "" || strings.ContainsAny(variable.Name, "=\x00") {
			c.invalid(name, variable.Name, "must be a name with no '=' in it")
		}
		if seen[variable.Name] {
			c.add(field.Duplicate(name, variable.Name))
		}
		seen[variable.Name] = true
		if strings.Contains(variable.Value, "\x00") {
			c.forbid(at.Index(i).Child("value"), "a variable cannot hold a NUL byte")
		}
	}
}
