package bundle

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/election"
	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/internal/roles/buildermgr"
	"example.com/fission-bundle/internal/roles/poolmgr"
	"example.com/fission-bundle/internal/runner/pod"
	"example.com/fission-bundle/internal/store/crd"
)

const (
	// poolManagerLease is held by the elected pool manager, under the address of its internal listener.
	poolManagerLease = "fission-poolmgr"
	// builderManagerLease is that of the builder manager.
	builderManagerLease = "fission-buildermgr"
	// kubeWatcherLease is that of the process that serves the watch triggers.
	kubeWatcherLease = "fission-kubewatcher"
	// maxStartingPods is far above a machine's limit, since pods start on many nodes.
	maxStartingPods = 32
)

// Kubernetes chooses a cluster in which to keep resources and run instances.
type Kubernetes struct {
	// Kubeconfig is a file whose current context is used. If it is empty, the process must be in a pod.
	Kubeconfig string
	// Namespaces are those whose resources are served. None means all.
	Namespaces []string
	// RouterService is the Service, in the platform's namespace, that Ingresses point at. Without
	// it, none are made.
	RouterService string

	// ImageRegistry and ImageTag, which is "dev" by default, locate the built-in runtimes: node is
	// REGISTRY/node-env:TAG.
	ImageRegistry, ImageTag string
	// FetcherImage is that of fission-bundle, by default REGISTRY/fission-bundle:TAG.
	FetcherImage string
	// The pull policies are IfNotPresent by default.
	ImagePullPolicy, FetcherImagePullPolicy string
	// ImagePullSecrets are given to every pod, and must be in each namespace.
	ImagePullSecrets []string
}

func (b *bundle) joinCluster(ctx context.Context) (err error) {
	if file := b.Kubernetes.Kubeconfig; file != "" {
		if b.cluster, err = kube.FromFile(file); err != nil {
			return fmt.Errorf("--kubeconfig: %w", err)
		}
	} else if b.cluster, err = kube.InCluster(); err != nil {
		return fmt.Errorf("--in-cluster: %w", err)
	}
	store := crd.New(b.cluster, b.Kubernetes.Namespaces)
	b.client = client.Over(store)
	b.election = election.New(b.cluster, poolManagerLease, b.Log)
	b.addInstant("election", b.election.Run)
	return store.Check(ctx)
}

// runPods makes a pool manager one of those that take turns at running a cluster's pods.
func (b *bundle) runPods(config *poolmgr.Config) error {
	config.MaxStarting, config.Runner = maxStartingPods, pod.New(b.podConfig())
	address, err := b.advertisedAddress()
	config.Campaign = func(ctx context.Context, lead func(context.Context, []byte) []byte) {
		b.election.Campaign(ctx, address, lead)
	}
	return err
}

// buildInPods makes a builder manager one of those that take turns at running a cluster's builds.
func (b *bundle) buildInPods(config *buildermgr.Config) error {
	builder := pod.NewBuilder(b.podConfig())
	campaign, err := b.campaignFor(builderManagerLease)
	config.Builder, config.EnvironmentChanged = builder, builder.Review
	config.Campaign = func(ctx context.Context, lead func(context.Context)) {
		campaign(ctx, func(term context.Context) {
			defer builder.TakeOver(term)()
			lead(term)
		})
	}
	return err
}

// campaignFor returns a function that stands for a Lease, and calls lead for each term that it wins.
func (b *bundle) campaignFor(lease string) (func(ctx context.Context, lead func(context.Context)), error) {
	vote := election.New(b.cluster, lease, b.Log)
	b.addInstant(lease+" election", vote.Run)
	address, err := b.advertisedAddress()
	return func(ctx context.Context, lead func(context.Context)) {
		vote.Campaign(ctx, address, func(term context.Context, _ []byte) []byte {
			lead(term)
			return nil
		})
	}, err
}

func (b *bundle) podConfig() pod.Config {
	k := b.Kubernetes
	return pod.Config{Cluster: b.cluster, Namespaces: k.Namespaces, Key: b.roleToken, Log: b.Log, Logs: b.logs, NoLogger: b.NodeLogs.Uncollected, Images: pod.Images{
		Registry: k.ImageRegistry, Tag: cmp.Or(k.ImageTag, "dev"), Fetcher: k.FetcherImage, PullSecrets: k.ImagePullSecrets,
		PullPolicy:        cmp.Or(corev1.PullPolicy(k.ImagePullPolicy), corev1.PullIfNotPresent),
		FetcherPullPolicy: cmp.Or(corev1.PullPolicy(k.FetcherImagePullPolicy), corev1.PullIfNotPresent),
	}}
}

// advertisedAddress is where other pods reach the internal listener. If that is bound to every
// interface, it is the one that leads to the API server.
func (b *bundle) advertisedAddress() (string, error) {
	host, port, _ := net.SplitHostPort(strings.TrimPrefix(b.urls.internal, "http://")) // listen made it.
	if given, _, _ := net.SplitHostPort(b.InternalAddr); given != "" && !net.ParseIP(given).IsUnspecified() {
		return net.JoinHostPort(host, port), nil
	}
	apiServer, err := url.Parse(b.cluster.Config().Host)
	if err != nil {
		return "", err
	}
	route, err := net.Dial("udp", net.JoinHostPort(apiServer.Hostname(), "443")) // Nothing is sent.
	if err != nil {
		return "", fmt.Errorf("cannot tell this process's address (%w); give it in --internal-addr", err)
	}
	defer route.Close()
	return net.JoinHostPort(route.LocalAddr().(*net.UDPAddr).IP.String(), port), nil
}
