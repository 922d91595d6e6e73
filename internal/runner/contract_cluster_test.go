//go:build cluster

package runner_test

import (
	"log/slog"
	"os"
	"testing"

	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/internal/runner/pod"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/tokens"
)

func TestPodsKeepTheContract(t *testing.T) {
	cluster, err := kube.FromFile(os.Getenv("FISSION_TEST_KUBECONFIG"))
	testkit.Must(t, err)
	checkContract(t, pod.New(pod.Config{
		Cluster: cluster, Namespaces: []string{"default"}, Key: tokens.Of("a key"), Log: slog.New(slog.DiscardHandler),
		Images: pod.Images{Registry: os.Getenv("FISSION_TEST_REGISTRY"), Tag: os.Getenv("FISSION_TEST_TAG")},
	}))
}
