// Package client is the typed client for Fission's resources. Every role uses it, and so can any
// Go program.
//
// Its errors are apimachinery's: test them with IsNotFound, IsConflict and the like, from
// k8s.io/apimachinery/pkg/api/errors.
package client

import (
	corev1 "k8s.io/api/core/v1"

	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/types"
)

// Client gives access to resources of every kind. It is safe for concurrent use.
type Client struct {
	backend store.Backend
}

// Config says where an apiserver is. A running bundle's connection.json holds the URL and the token.
type Config struct {
	// URL is the apiserver's, such as http://127.0.0.1:8880.
	URL   string
	Token string
	// CAFile has the authorities of an https URL's certificate, in PEM. The system's are used if it is empty.
	CAFile string
}

// New returns a client of an apiserver. It does not connect until it is used.
func New(config Config) (*Client, error) {
	backend, err := rest.New(config.URL, config.Token)
	if err == nil && config.CAFile != "" {
		err = backend.Trust(config.CAFile)
	}
	if err != nil {
		return nil, err
	}
	return Over(backend), nil
}

// Over returns a client of one of this module's internal backends. Other programs call [New].
func Over(backend store.Backend) *Client { return &Client{backend: backend} }

// Packages returns the packages of a namespace.
func (c *Client) Packages(namespace string) Collection[*types.Package] {
	return Of[*types.Package](c, namespace)
}

// Functions returns the functions of a namespace.
func (c *Client) Functions(namespace string) Collection[*types.Function] {
	return Of[*types.Function](c, namespace)
}

// Environments returns the environments of a namespace.
func (c *Client) Environments(namespace string) Collection[*types.Environment] {
	return Of[*types.Environment](c, namespace)
}

// HTTPTriggers returns the routes of a namespace.
func (c *Client) HTTPTriggers(namespace string) Collection[*types.HTTPTrigger] {
	return Of[*types.HTTPTrigger](c, namespace)
}

// TimeTriggers returns the time triggers of a namespace.
func (c *Client) TimeTriggers(namespace string) Collection[*types.TimeTrigger] {
	return Of[*types.TimeTrigger](c, namespace)
}

// MessageQueueTriggers returns the message queue triggers of a namespace.
func (c *Client) MessageQueueTriggers(namespace string) Collection[*types.MessageQueueTrigger] {
	return Of[*types.MessageQueueTrigger](c, namespace)
}

// KubernetesWatchTriggers returns the watch triggers of a namespace.
func (c *Client) KubernetesWatchTriggers(namespace string) Collection[*types.KubernetesWatchTrigger] {
	return Of[*types.KubernetesWatchTrigger](c, namespace)
}

// CanaryConfigs returns the canary configs of a namespace.
func (c *Client) CanaryConfigs(namespace string) Collection[*types.CanaryConfig] {
	return Of[*types.CanaryConfig](c, namespace)
}

// FunctionVersions returns the versions of a namespace's functions.
func (c *Client) FunctionVersions(namespace string) Collection[*types.FunctionVersion] {
	return Of[*types.FunctionVersion](c, namespace)
}

// FunctionAliases returns the aliases of a namespace.
func (c *Client) FunctionAliases(namespace string) Collection[*types.FunctionAlias] {
	return Of[*types.FunctionAlias](c, namespace)
}

// Secrets returns the secrets of a namespace. They come back with their keys, each with the value
// nil, unless [Collection.WithValues] asks for more. In an update, nil keeps the stored value.
func (c *Client) Secrets(namespace string) Collection[*corev1.Secret] {
	return Of[*corev1.Secret](c, namespace)
}

// ConfigMaps returns the config maps of a namespace.
func (c *Client) ConfigMaps(namespace string) Collection[*corev1.ConfigMap] {
	return Of[*corev1.ConfigMap](c, namespace)
}
