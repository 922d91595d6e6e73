package pod

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/builderenv"
	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/sidecar"
	"example.com/fission-bundle/types"
)

const (
	// builderName is the container's, by which Fission's podspecs refer to it.
	builderName = "builder"
	// managedByBuilder differs from the pool manager's value, so that it takes these pods for none of its own.
	managedByBuilder = "fission-buildermgr"
	builderLabel     = "fission.io/builder"
)

// builderPodFor returns the pod in which an environment builds. Its first container is the builder.
func (r *Runner) builderPodFor(env *types.Environment, suffix string) (*corev1.Pod, error) {
	image := lastImage(env.Spec.Builder.Image, env.Spec.Builder.Container, containerNamed(env.Spec.Builder.PodSpec, builderName))
	if runner.BuiltIn(image) == "static" {
		return nil, errors.New("there is no builder named static; use node, python, go or binary")
	}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: fmt.Sprintf("%.44s-builder-%s", env.Name, suffix), Namespace: env.Namespace,
			Labels:      map[string]string{kube.ManagedByLabel: managedByBuilder, builderLabel: env.Name},
			Annotations: map[string]string{formatAnnotation: format},
		},
		Spec: r.builderSpec(env, image),
	}
	return pod, r.complete(pod, sidecar.Settings{Port: fetcherPort, RuntimePort: builderenv.Port, CodeRoot: builderenv.SharedDir, Builds: true})
}

// builderSpec lays an environment's settings over the defaults.
func (r *Runner) builderSpec(env *types.Environment, image string) corev1.PodSpec {
	builder := baseContainer(builderName)
	if runner.BuiltIn(image) == "" { // Fission's images have no entry point of their own.
		builder.Command = []string{"/builder", builderenv.SharedDir}
	}
	spec := overlay(r.specAround(env, image, builder, env.Spec.Builder.Container, builderenv.SharedDir), env.Spec.Builder.PodSpec)
	spec.Containers[0].Image = r.config.Images.resolveBuilder(image)
	return spec
}
