package crd

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/store"
)

// explain puts Kubernetes' answer to a request about an object, or with no name a collection, in
// the words of the other backends.
func explain(err error, kind kinds.Kind, namespace, name string) error {
	switch {
	case isUndefined(err):
		return undefined(kind.Plural())
	case apierrors.IsNotFound(err) && details(err).Kind == "namespaces":
		return store.BadRequestf("namespace %q does not exist; create it with kubectl, and add it to the chart's namespaces value if that lists any", namespace)
	case apierrors.IsNotFound(err):
		return store.NotFound(kind, namespace, name)
	case apierrors.IsAlreadyExists(err):
		return store.AlreadyExists(kind, namespace, name)
	case apierrors.IsInvalid(err):
		return store.Errorf(http.StatusBadRequest, metav1.StatusReasonInvalid, "%v", err)
	case apierrors.IsUnauthorized(err): // Passed on as it is, it would blame the caller's token.
		return unavailablef("Kubernetes does not accept the platform's credentials: %v", err)
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), " cannot "): // From RBAC, not from a quota or a policy.
		return store.Errorf(http.StatusForbidden, metav1.StatusReasonForbidden,
			"%v; check that each namespace in the chart's namespaces value exists, and run helm upgrade to grant access to it", err)
	}
	return err
}

// isUndefined tells the 404 for a kind that the cluster does not know from that for an object.
func isUndefined(err error) bool {
	return apierrors.IsNotFound(err) && (apierrors.IsUnexpectedServerError(err) || details(err).Name == "")
}

func details(err error) metav1.StatusDetails {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && status.ErrStatus.Details != nil {
		return *status.ErrStatus.Details
	}
	return metav1.StatusDetails{}
}

func undefined(plurals ...string) error {
	return unavailablef("the cluster lacks the fission.io custom resource definitions of %s; "+
		"install the chart with crds.install=true, or run: kubectl apply -f charts/fission-bundle/files/crds", strings.Join(plurals, ", "))
}

func unavailablef(format string, args ...any) error {
	return store.Errorf(http.StatusServiceUnavailable, metav1.StatusReasonServiceUnavailable, format, args...)
}

func (s *Store) notServed(namespace string) string {
	return fmt.Sprintf("namespace %q is not served; use one that is (%s), or add it to the chart's namespaces value",
		namespace, strings.Join(s.namespaces, ", "))
}

// absent returns the error for an object that cannot exist, and nil for one worth asking about.
func (s *Store) absent(kind kinds.Kind, namespace, name string) error {
	notFound := store.NotFound(kind, namespace, name)
	switch {
	case !s.serves(namespace):
		return store.Errorf(http.StatusNotFound, metav1.StatusReasonNotFound, "%v: %s", notFound, s.notServed(namespace))
	case name == "" || len(rest.IsValidPathSegmentName(name))+len(rest.IsValidPathSegmentName(namespace)) > 0:
		return notFound
	}
	return nil
}
