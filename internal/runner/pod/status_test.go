package pod

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

func TestTheLogTellsOfAnEndThatNobodyAskedFor(t *testing.T) {
	for _, c := range []struct {
		end      corev1.ContainerStateTerminated
		deleting bool
		want     string
	}{
		{corev1.ContainerStateTerminated{ExitCode: 0}, false, "the instance ended: exit status 0"},
		{corev1.ContainerStateTerminated{ExitCode: 3, Message: "words that the log has already"}, true, "the instance ended: exit status 3"},
		{corev1.ContainerStateTerminated{ExitCode: 143}, true, ""},
		{corev1.ContainerStateTerminated{ExitCode: 137}, true, ""},
		{corev1.ContainerStateTerminated{ExitCode: 137, Reason: "OOMKilled"}, true,
			`an instance was killed because container "node" used more memory than its node could spare; use less, or raise --maxmemory`},
	} {
		pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "node"}}}}
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "node", State: corev1.ContainerState{Terminated: &c.end}}}
		if c.deleting {
			pod.DeletionTimestamp = new(metav1.Now())
		}
		testkit.Same(t, fmt.Sprint("the note for ", c.end.ExitCode, c.end.Reason), endNote(pod, howItEnded(pod), false), c.want)
	}
}
