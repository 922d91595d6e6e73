// Package cluster reaches a platform on Kubernetes with nothing but a kube context: it finds the
// installation, reads its token, and forwards connections to its apiserver.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/clientcmd"

	"example.com/fission-bundle/internal/kube"
)

const (
	// answerTimeout bounds each step on the way to the apiserver.
	answerTimeout = 10 * time.Second
	// loginTimeout takes its place where a credential plugin may have a person sign in.
	loginTimeout = 2 * time.Minute
)

// ErrNoContext says that there is no kubeconfig, or that it has no current context.
var ErrNoContext = errors.New("there is no current kube context")

// Context is a context of the user's kubeconfig.
type Context struct {
	Name string
	// Server is the URL of the cluster's API server.
	Server string
	// Namespace is the context's own, or default.
	Namespace string

	cluster *kube.Cluster
	timeout time.Duration
}

// Load reads the context of that name, or for the empty one, the current context. It sends nothing.
func Load(name string, getenv func(string) string) (*Context, error) {
	files := kubeconfigFiles(getenv)
	kubeconfig, err := (&clientcmd.ClientConfigLoadingRules{Precedence: files}).Load()
	if err != nil {
		return nil, fmt.Errorf("cannot read the kubeconfig: %w\nRepair it, or name another in KUBECONFIG", err)
	}
	name = cmp.Or(name, kubeconfig.CurrentContext)
	switch {
	case name == "":
		return nil, ErrNoContext
	case len(kubeconfig.Contexts) == 0:
		return nil, fmt.Errorf("there is no kube context %q, nor any other, in %q\nName your kubeconfig in KUBECONFIG", name, files)
	case kubeconfig.Contexts[name] == nil:
		return nil, fmt.Errorf("there is no kube context %q in %q\nChoose one with --kube-context: %s",
			name, files, strings.Join(slices.Sorted(maps.Keys(kubeconfig.Contexts)), ", "))
	}
	// The deferred loader would fall back on a pod's own credentials.
	loaded, err := connect(name, clientcmd.NewNonInteractiveClientConfig(*kubeconfig, name, &clientcmd.ConfigOverrides{}, nil))
	if err != nil {
		return nil, fmt.Errorf("kube context %q cannot be used: %w\nRepair it in %q, or choose another with --kube-context", name, err, files)
	}
	return loaded, nil
}

// kubeconfigFiles are those that kubectl reads.
func kubeconfigFiles(getenv func(string) string) []string {
	if list := getenv(clientcmd.RecommendedConfigPathEnvVar); list != "" {
		return filepath.SplitList(list)
	}
	if home := getenv("HOME"); home != "" {
		return []string{filepath.Join(home, clientcmd.RecommendedHomeDir, clientcmd.RecommendedFileName)}
	}
	return nil
}

func connect(name string, chosen clientcmd.ClientConfig) (*Context, error) {
	config, err := chosen.ClientConfig()
	if err != nil {
		return nil, err
	}
	c := &Context{Name: name, Server: config.Host, timeout: answerTimeout}
	if config.ExecProvider != nil {
		c.timeout = loginTimeout
		config.Dial = (&net.Dialer{Timeout: answerTimeout}).DialContext
	}
	if c.Namespace, _, err = chosen.Namespace(); err != nil {
		return nil, err
	}
	c.cluster, err = kube.New(config, c.Namespace)
	return c, err
}

// explain adds the remedy to a failure that any call to the cluster can have.
func (c *Context) explain(err error) error {
	var answer apierrors.APIStatus
	switch {
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("the cluster at %s refuses the credentials of kube context %q\nSign in to the cluster again", c.Server, c.Name)
	case errors.As(err, &answer):
		return fmt.Errorf("the cluster of kube context %q answers: %w", c.Name, err)
	case errors.Is(err, context.DeadlineExceeded):
		err = fmt.Errorf("%s has not answered in time", c.Server)
	}
	return fmt.Errorf("cannot reach the cluster of kube context %q: %w\n"+
		"Check it with 'kubectl --context %[1]s version', or choose another with --kube-context", c.Name, err)
}
