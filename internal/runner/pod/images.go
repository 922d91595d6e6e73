package pod

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/fission-bundle/internal/runner"
)

// Images says where the platform's own images are.
type Images struct {
	// Registry, which may be empty, and Tag complete the names of the built-in runtimes.
	Registry, Tag string
	PullPolicy    corev1.PullPolicy
	// PullSecrets are given to every pod.
	PullSecrets []string
	// Fetcher is the image of fission-bundle, by default the one beside the runtimes.
	Fetcher           string
	FetcherPullPolicy corev1.PullPolicy
}

// resolve completes the short name of a built-in runtime, and leaves any other as it is.
func (i Images) resolve(image string) string {
	if runtime := runner.BuiltIn(image); runtime != "" {
		return i.named(runtime + "-env")
	}
	return image
}

// resolveBuilder is resolve for the name of a builder.
func (i Images) resolveBuilder(image string) string {
	if language := runner.BuiltIn(image); language != "" {
		return i.named(language + "-builder")
	}
	return image
}

func (i Images) fetcher() string { return cmp.Or(i.Fetcher, i.named("fission-bundle")) }

func (i Images) named(name string) string {
	return strings.TrimPrefix(strings.TrimRight(i.Registry, "/")+"/"+name+":"+i.Tag, "/")
}
