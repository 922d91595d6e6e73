// Package kube connects to a Kubernetes cluster. It has clients for only the few kinds that the
// platform uses: client-go's full set would add to the start-up time and memory of every sidecar.
package kube

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"example.com/fission-bundle/internal/version"
)

// Cluster is a connection to a cluster's API server. It sends nothing until it is used.
type Cluster struct {
	// Namespace is this process's own: its pod's, or its kube context's.
	Namespace string

	config *rest.Config
	http   *http.Client
	scheme *runtime.Scheme
}

// InCluster connects as the service account of the pod that the process runs in.
func InCluster() (*Cluster, error) {
	config, err := rest.InClusterConfig()
	if errors.Is(err, rest.ErrNotInCluster) {
		return nil, errors.New("this process is not in a pod; outside a cluster, give --kubeconfig")
	} else if err != nil {
		return nil, fmt.Errorf("the pod has no service account token: %w", err)
	}
	namespace, err := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
	if err != nil {
		return nil, err
	}
	return New(config, strings.TrimSpace(string(namespace)))
}

// FromFile connects with the current context of a kubeconfig file.
func FromFile(path string) (*Cluster, error) {
	// The deferred loader would fall back on the pod's own credentials if the file named no cluster.
	contexts, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: path}).Load()
	if err != nil {
		return nil, err
	}
	if contexts.CurrentContext == "" {
		return nil, fmt.Errorf("%s has no current context; choose one with: kubectl config use-context", path)
	}
	context := clientcmd.NewDefaultClientConfig(*contexts, nil)
	config, err := context.ClientConfig()
	if err != nil {
		return nil, err
	}
	namespace, _, err := context.Namespace()
	if err != nil {
		return nil, err
	}
	return New(config, namespace)
}

// New connects with a configuration, which it does not alter.
func New(config *rest.Config, namespace string) (*Cluster, error) {
	c := &Cluster{Namespace: namespace, config: rest.CopyConfig(config), scheme: runtime.NewScheme()}
	c.config.UserAgent = "fission-bundle/" + version.String()
	c.config.QPS = -1 // The API server's own fairness decides, not a limit of five calls a second.
	var err error
	if c.http, err = rest.HTTPClientFor(c.config); err != nil {
		return nil, err
	}
	if _, err := c.Group(corev1.SchemeGroupVersion); err != nil { // Only a bad address fails, and for all groups alike.
		return nil, err
	}
	return c, errors.Join(corev1.AddToScheme(c.scheme), coordinationv1.AddToScheme(c.scheme), networkingv1.AddToScheme(c.scheme))
}

// Config returns a copy of the connection's configuration.
func (c *Cluster) Config() *rest.Config { return rest.CopyConfig(c.config) }

// Group returns a client of one API group. It decodes errors, and the kinds that have a method here.
func (c *Cluster) Group(group schema.GroupVersion) (*rest.RESTClient, error) {
	config := c.Config()
	config.GroupVersion, config.APIPath = &group, "/apis"
	if group.Group == "" {
		config.APIPath = "/api"
	}
	config.NegotiatedSerializer = serializer.NewCodecFactory(c.scheme).WithoutConversion()
	return rest.RESTClientForConfigAndClient(config, c.http)
}
