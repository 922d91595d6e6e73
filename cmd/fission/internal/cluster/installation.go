package cluster

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/internal/tokens"
)

// What the chart makes.
const (
	apiserverPods = "app.kubernetes.io/name=fission-bundle,fission.io/apiserver=true"
	apiserverPort = "api"
	adminTokenKey = "admin-token"
)

// usualNamespace is where the chart's instructions install it.
const usualNamespace = "fission"

// Installation is one release of the chart.
type Installation struct {
	// Namespace is the platform's own.
	Namespace string

	context *Context
	// listed holds the pods that Find saw, until the first connection takes them.
	listed chan []corev1.Pod
}

// Find returns the installation in a namespace, or for the empty one, the only one that the user can see.
func (c *Context) Find(ctx context.Context, namespace string) (*Installation, error) {
	pods, err := c.apiservers(ctx, namespace)
	where := "in any namespace"
	if namespace != "" {
		where = fmt.Sprintf("in namespace %q, which FISSION_NAMESPACE names", namespace)
	} else if apierrors.IsForbidden(err) {
		likely := slices.Compact([]string{c.Namespace, usualNamespace})
		pods, err = c.apiserversInAny(ctx, likely)
		where = fmt.Sprintf("in the namespaces %q, and may not look in all", likely)
	}
	if err != nil {
		return nil, c.explainListing(err)
	}
	found := map[string]bool{}
	for _, pod := range pods {
		found[pod.Namespace] = true
	}
	switch len(found) {
	case 0:
		return nil, fmt.Errorf("kube context %q finds no apiserver pod of fission-bundle %s\n"+
			"Install the Helm chart, set FISSION_NAMESPACE to its namespace, or choose another cluster with --kube-context", c.Name, where)
	case 1:
		i := &Installation{Namespace: pods[0].Namespace, context: c, listed: make(chan []corev1.Pod, 1)}
		i.listed <- pods
		return i, nil
	}
	return nil, fmt.Errorf("kube context %q finds fission-bundle in several namespaces: %s\nSet FISSION_NAMESPACE to one of them",
		c.Name, strings.Join(slices.Sorted(maps.Keys(found)), ", "))
}

func (c *Context) apiservers(ctx context.Context, namespace string) ([]corev1.Pod, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	list, err := c.cluster.Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: apiserverPods})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// apiserversInAny reports a namespace that is forbidden only if the others have no pod.
func (c *Context) apiserversInAny(ctx context.Context, namespaces []string) (all []corev1.Pod, refusal error) {
	for _, namespace := range namespaces {
		pods, err := c.apiservers(ctx, namespace)
		if apierrors.IsForbidden(err) {
			refusal = err
		} else if err != nil {
			return nil, err
		}
		all = append(all, pods...)
	}
	if len(all) > 0 {
		return all, nil
	}
	return nil, refusal
}

func (c *Context) explainListing(err error) error {
	if !apierrors.IsForbidden(err) {
		return c.explain(err)
	}
	return fmt.Errorf("kube context %q may not look for fission-bundle: %w\n"+
		"Ask for the right to list pods in the platform's namespace, and set FISSION_NAMESPACE to that namespace", c.Name, err)
}

// Token reads the users' token from the installation's Secret.
func (i *Installation) Token(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, i.context.timeout)
	defer cancel()
	secret, err := i.context.cluster.Secrets(i.Namespace).Get(ctx, kube.CredentialsSecret)
	remedy := "Run 'helm upgrade' to make it again"
	switch {
	case apierrors.IsForbidden(err):
		remedy = "Ask for the right to get that Secret"
	case apierrors.IsNotFound(err):
	case err != nil:
		return "", i.context.explain(err)
	default:
		var all []string
		if all, err = tokens.Parse(secret.Data[adminTokenKey]); err == nil {
			return all[0], nil
		}
		err = fmt.Errorf("under its key %s, %w", adminTokenKey, err)
	}
	return "", fmt.Errorf("cannot read the token from %s: %w\n%s, or set FISSION_TOKEN", i.Secret(), err, remedy)
}

// Secret says where the token is kept.
func (i *Installation) Secret() string {
	return fmt.Sprintf("the Secret %s in namespace %q", kube.CredentialsSecret, i.Namespace)
}
