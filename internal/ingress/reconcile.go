package ingress

import (
	"context"
	"fmt"
	"maps"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/internal/mirror"
)

// classAnnotation is the older way to choose an Ingress's controller, and a route's only one.
const classAnnotation = "kubernetes.io/ingress.class"

// reconcile brings one Ingress in line with its route. It reads both afresh, the route last, and
// writes only if the Ingress is still as it was read. So a router that is behind undoes nothing.
func (k *Keeper) reconcile(ctx context.Context, key mirror.Key) error {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	current, err := k.ingresses.Get(ctx, nameOf(key))
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	route, err := k.config.Client.HTTPTriggers(key.Namespace).Get(ctx, key.Name)
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	switch wanted, ours := k.Wanted(route), current != nil && current.Labels[kube.ManagedByLabel] == kube.ManagedBy; {
	case wanted && ours:
		if next := edited(current, render(route, k.config.Service)); !equality.Semantic.DeepEqual(next, current) {
			_, err := k.ingresses.Update(ctx, next)
			return err
		}
	case wanted && current != nil:
		return fmt.Errorf("an Ingress named %q in namespace %q is not the platform's; delete it, or rename the route", current.Name, current.Namespace)
	case wanted:
		_, err := k.ingresses.Create(ctx, render(route, k.config.Service))
		return err
	case ours:
		only := metav1.Preconditions{UID: &current.UID, ResourceVersion: &current.ResourceVersion}
		if err := k.ingresses.Delete(ctx, current.Name, metav1.DeleteOptions{Preconditions: &only}); !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

// edited returns an Ingress as it is wanted, with what the cluster and its controllers have added.
func edited(current, wanted *networkingv1.Ingress) *networkingv1.Ingress {
	next := current.DeepCopy()
	next.Spec = wanted.Spec
	if wanted.Annotations[classAnnotation] == "" {
		next.Spec.IngressClassName = current.Spec.IngressClassName // A new Ingress is given the default class.
	}
	maps.Copy(next.Labels, wanted.Labels)
	for key := range strings.SplitSeq(current.Annotations[ownAnnotations], ",") {
		delete(next.Annotations, key)
	}
	for key, value := range wanted.Annotations {
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, key, value)
	}
	return next
}
