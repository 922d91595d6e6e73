package store

import (
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"example.com/fission-bundle/internal/kinds"
)

// Errorf makes an error that apimachinery's predicates recognise, in words of our own.
func Errorf(code int, reason metav1.StatusReason, format string, args ...any) *apierrors.StatusError {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status:  metav1.StatusFailure,
		Code:    int32(code),
		Reason:  reason,
		Message: fmt.Sprintf(format, args...),
	}}
}

// BadRequestf is Errorf for input that cannot be used.
func BadRequestf(format string, args ...any) error {
	return Errorf(http.StatusBadRequest, metav1.StatusReasonBadRequest, format, args...)
}

// Invalid is the error for an object's faults, or nil if it has none.
func Invalid(kind kinds.Kind, name string, faults field.ErrorList) error {
	if len(faults) == 0 {
		return nil
	}
	return Errorf(http.StatusBadRequest, metav1.StatusReasonInvalid, "%s %.80q is invalid: %v",
		kind.Noun, name, faults[:min(len(faults), 20)].ToAggregate())
}

// NotFound is the error for an object that does not exist.
func NotFound(kind kinds.Kind, namespace, name string) error {
	return Errorf(http.StatusNotFound, metav1.StatusReasonNotFound, "%s %q not found in namespace %q", kind.Noun, name, namespace)
}

// AlreadyExists is the error for a name that is taken.
func AlreadyExists(kind kinds.Kind, namespace, name string) error {
	return Errorf(http.StatusConflict, metav1.StatusReasonAlreadyExists, "%s %q already exists in namespace %q", kind.Noun, name, namespace)
}

// Claimed is the error for a claim that the named object holds.
func Claimed(kind kinds.Kind, namespace, name, claim string) error {
	return Errorf(http.StatusConflict, metav1.StatusReasonAlreadyExists,
		"%s %q in namespace %q already serves %s; change or delete it, or choose another path, method or host",
		kind.Noun, name, namespace, claim)
}

// Changed is the error for a write that is not based on the stored object.
func Changed(kind kinds.Kind, stored metav1.Object) error {
	return Errorf(http.StatusConflict, metav1.StatusReasonConflict,
		"%s %q has changed since it was read (its metadata.resourceVersion is now %s); read it again and retry",
		kind.Noun, stored.GetName(), stored.GetResourceVersion())
}
