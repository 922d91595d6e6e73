package pod

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"example.com/fission-bundle/internal/testkit"
)

// These are states that the test cluster cannot be brought into.
func TestAPodEndsWithTheFirstLifeOfAnyContainer(t *testing.T) {
	for status, want := range map[string]string{
		`{containerStatuses: [{name: node, state: {running: {}}}]}`:                                                          "<nil>",
		`{containerStatuses: [{name: node, restartCount: 1, state: {running: {}}, lastState: {terminated: {exitCode: 9}}}]}`: "exit status 9",
		`{containerStatuses: [{name: fetcher, state: {terminated: {exitCode: 2, message: oops}}}]}`:                          `container "fetcher": exit status 2` + "\noops",
		`{phase: Failed, reason: Evicted, message: the node is short of memory}`:                                             "Evicted: the node is short of memory",
		`{phase: Failed, initContainerStatuses: [{name: setup, state: {terminated: {exitCode: 1}}}]}`:                        `container "setup": exit status 1`,
	} {
		pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "node"}, {Name: "fetcher"}}}}
		testkit.Must(t, yaml.UnmarshalStrict([]byte(status), &pod.Status))
		if got := fmt.Sprint(howItEnded(pod)); !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %q, want %q", status, got, want)
		}
	}
}
