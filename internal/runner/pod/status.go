package pod

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"example.com/fission-bundle/internal/capture"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/sidecar"
	"example.com/fission-bundle/types"
)

// slowStart is the age at which a pod that shows no fault, and does not serve, counts as stalled.
const slowStart = 2 * time.Minute

func conditionOf(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); i >= 0 {
		return pod.Status.Conditions[i]
	}
	return corev1.PodCondition{}
}

// isReady reports whether the containers run, and pass any probes that their podspec has given them.
func isReady(pod *corev1.Pod) bool {
	return pod.Status.PodIP != "" && conditionOf(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

// settingsOf is what the pod's fetcher was told.
func settingsOf(pod *corev1.Pod) (settings sidecar.Settings) {
	if fetcher := containerNamed(&pod.Spec, fetcherName); fetcher != nil && len(fetcher.Args) > 0 {
		_ = json.Unmarshal([]byte(fetcher.Args[len(fetcher.Args)-1]), &settings) // With no ports, it cannot be reached.
	}
	return settings
}

// whyItWaits explains a pod that is not serving, or is nil if time may be all that it needs.
func whyItWaits(pod *corev1.Pod, age time.Duration) error {
	if scheduled := conditionOf(pod, corev1.PodScheduled); scheduled.Reason == corev1.PodReasonUnschedulable {
		return &runner.Failure{Reason: types.ReasonUnschedulable, Message: fmt.Sprintf(
			"no node can take its pod (%s); ask for less with --mincpu and --minmemory, correct the podspec, or add a node", scheduled.Message)}
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch waiting := cmp.Or(status.State.Waiting, &corev1.ContainerStateWaiting{}); waiting.Reason {
		case "", "ContainerCreating", "PodInitializing":
		case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "RegistryUnavailable":
			remedy := "correct its name, or give the registry's credentials with --imagepullsecret"
			if status.Name == fetcherName {
				remedy = "correct the chart's image.registry or fetcher.image"
			}
			return &runner.Failure{Reason: types.ReasonImagePullFailed, Message: fmt.Sprintf(
				"image %q cannot be pulled (%s); %s", status.Image, waiting.Message, remedy)}
		default:
			return fmt.Errorf("container %q cannot start: %s: %s", status.Name, waiting.Reason, waiting.Message)
		}
	}
	switch settings := settingsOf(pod); {
	case age < slowStart:
		return nil
	case isReady(pod):
		return fmt.Errorf("its pod runs, but nothing listens on port %d, or the platform cannot reach the pod's port %d",
			settings.RuntimePort, settings.Port)
	}
	return fmt.Errorf("its pod is still not ready; see: kubectl describe pod --namespace %s %s", pod.Namespace, pod.Name)
}

// howItEnded is nil while all of a pod's containers are in their first life.
func howItEnded(pod *corev1.Pod) error {
	if pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "" {
		return fmt.Errorf("its pod failed: %s: %s", pod.Status.Reason, pod.Status.Message)
	}
	for _, status := range pod.Status.InitContainerStatuses {
		if end := status.State.Terminated; end != nil && end.ExitCode != 0 && pod.Status.Phase == corev1.PodFailed {
			return obituary(&corev1.Container{Name: status.Name}, end, false)
		}
	}
	for i := range pod.Spec.Containers { // The runtime is first, and its end says most.
		container := &pod.Spec.Containers[i]
		for _, status := range pod.Status.ContainerStatuses {
			if end := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated); end != nil && status.Name == container.Name &&
				(i == 0 || pod.DeletionTimestamp == nil) {
				return obituary(container, end, i == 0)
			}
		}
	}
	return nil
}

func obituary(container *corev1.Container, end *corev1.ContainerStateTerminated, isRuntime bool) error {
	if end.Reason == "OOMKilled" {
		limit := "more memory than its node could spare"
		if memory := container.Resources.Limits.Memory(); !memory.IsZero() {
			limit = "more than its " + memory.String() + " of memory"
		}
		return &runner.Failure{Reason: types.ReasonOOMKilled, Message: fmt.Sprintf(
			"an instance was killed because container %q used %s; use less, or raise --maxmemory", container.Name, limit)}
	}
	exit := &exitError{code: end.ExitCode, summary: fmt.Sprint("exit status ", end.ExitCode), lastWords: capture.WithoutMarkers(end.Message)}
	if !isRuntime {
		exit.summary = fmt.Sprintf("container %q: %s", container.Name, exit.summary)
	}
	return exit
}

// exitError is the end of a container's process.
type exitError struct {
	code               int32
	summary, lastWords string
}

func (e *exitError) Error() string { return strings.TrimSpace(e.summary + "\n" + e.lastWords) }
