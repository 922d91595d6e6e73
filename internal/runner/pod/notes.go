package pod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/capture"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/sidecar"
	"example.com/fission-bundle/internal/wire"
)

// noteTimeout is how long a note waits for the log store.
const noteTimeout = 2 * time.Minute

func (r *Runner) nameplate(pod *corev1.Pod, function string, uid k8stypes.UID) sidecar.Nameplate {
	return sidecar.Nameplate{Function: function, UID: uid, Container: pod.Spec.Containers[0].Name}.Sealed(r.config.Key.Current(), pod.Namespace, pod.Name)
}

func (i *instance) Note(message string) { i.note(time.Now(), message) }

// note adds a line of the platform's to the log of the pod's function, if it has one. The line names
// no container. That keeps it apart from the logger's notes, which may come later with earlier times.
func (i *instance) note(at time.Time, message string) {
	i.mu.Lock()
	pod, given := i.pod, i.given
	i.mu.Unlock()
	labelled := sidecar.Nameplate{Function: pod.Labels[functionLabel], UID: k8stypes.UID(pod.Labels[functionUIDLabel])}
	plate := cmp.Or(given, settingsOf(pod).Nameplate, labelled)
	if i.config.Logs == nil || plate.UID == "" {
		return
	}
	lines := []wire.LogLine{{
		Time: at.UTC(), Namespace: pod.Namespace, Function: plate.Function, FunctionUID: plate.UID,
		Instance: pod.Name, Stream: wire.PlatformStream, Message: message,
	}}
	go func() {
		ctx, cancel := context.WithTimeout(i.ctx, noteTimeout)
		defer cancel()
		i.insist(ctx, "write to the log of", func(ctx context.Context) error { return i.config.Logs.Append(ctx, lines) })
	}()
}

// noteIfUnheard explains a log that will stay empty. The line has the pod's own time, so the store
// keeps one, however many pool managers send it.
func (i *instance) noteIfUnheard() {
	if i.config.Logs == nil {
		return
	}
	why := "the cluster has no logger (the chart's logger.enabled)"
	if !i.config.NoLogger {
		ctx, cancel := context.WithTimeout(i.alive, askTimeout)
		defer cancel()
		if state, err := i.fetcher.State(ctx); err != nil || state.PrintsNameplate {
			return
		}
		why = "its fetcher is of an earlier release (delete the pod to have it replaced, and update fetcher.image if that is set)"
	}
	pod, _ := i.latest()
	i.note(pod.CreationTimestamp.Time, fmt.Sprintf("what this instance prints is not kept, because %s; see: kubectl logs --namespace %s %s",
		why, pod.Namespace, pod.Name))
}

// endNote says how a pod has ended, or is empty if it has only done as it was told.
func endNote(pod *corev1.Pod, how error, told bool) string {
	var exit *exitError
	if failure, ok := errors.AsType[*runner.Failure](how); ok {
		return failure.Message
	} else if !errors.As(how, &exit) {
		return capture.EndNote(how.Error())
	}
	// A router notices a crash first, so the pod of one is often being deleted too.
	obedient := []int32{0, 128 + int32(syscall.SIGTERM), 128 + int32(syscall.SIGKILL)}
	if (told || pod.DeletionTimestamp != nil) && slices.Contains(obedient, exit.code) {
		return ""
	}
	return capture.EndNote(exit.summary)
}
