//go:build cluster

package runner_test

import (
	"fmt"
	"log/slog"
	"os"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/internal/runner/pod"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/tokens"
)

func TestPodsKeepTheBuildersContract(t *testing.T) {
	cluster, err := kube.FromFile(os.Getenv("FISSION_TEST_KUBECONFIG"))
	testkit.Must(t, err)
	b := pod.NewBuilder(pod.Config{
		Cluster: cluster, Namespaces: []string{"default"}, Key: tokens.Of("a key"), Log: slog.New(slog.DiscardHandler),
		Images: pod.Images{Registry: os.Getenv("FISSION_TEST_REGISTRY"), Tag: os.Getenv("FISSION_TEST_TAG")},
	})
	t.Cleanup(b.TakeOver(t.Context()))
	checkBuilderContract(t, b, func(string) error {
		pods, err := cluster.Pods("default").List(t.Context(), metav1.ListOptions{LabelSelector: "fission.io/builder=contract"})
		if err == nil && len(pods.Items) > 0 {
			err = fmt.Errorf("pod %s is still there", pods.Items[0].Name)
		}
		return err
	})
}
