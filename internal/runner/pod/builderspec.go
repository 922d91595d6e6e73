package pod

import (
	"cmp"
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
	image := env.Spec.Builder.Image
	for _, layer := range []*corev1.Container{env.Spec.Builder.Container, containerNamed(env.Spec.Builder.PodSpec, builderName)} {
		if layer != nil {
			image = cmp.Or(layer.Image, image)
		}
	}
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
	r.addFetcher(&pod.Spec, sidecar.Settings{
		Port: fetcherPort, RuntimePort: builderenv.Port, CodeRoot: builderenv.SharedDir, Builds: true,
		TokenDigest: sidecar.Digest(sidecar.Token(r.config.Key, pod.Namespace, pod.Name)),
	})
	for _, name := range r.config.Images.PullSecrets {
		pod.Spec.ImagePullSecrets = append(pod.Spec.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	}
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	pod.Spec.AutomountServiceAccountToken = new(false)
	pod.Spec.EnableServiceLinks = cmp.Or(pod.Spec.EnableServiceLinks, new(false))
	return pod, r.refuseCredentials(pod)
}

// builderSpec lays an environment's settings over the defaults.
func (r *Runner) builderSpec(env *types.Environment, image string) corev1.PodSpec {
	builder := baseContainer(builderName)
	writable := []string{builderenv.SharedDir}
	if runner.BuiltIn(image) != "" {
		builder.SecurityContext, builder.ImagePullPolicy = confined(), r.config.Images.PullPolicy
		writable = append(writable, "/tmp")
	} else { // Fission's images have no entry point of their own, and need root.
		builder.Command, builder.ImagePullPolicy = []string{"/builder", builderenv.SharedDir}, corev1.PullIfNotPresent
	}
	spec := corev1.PodSpec{ShareProcessNamespace: new(true)} // As process 1, the builder would leave zombies.
	for _, path := range writable {
		mount := emptyDirAt(path)
		builder.VolumeMounts = append(builder.VolumeMounts, mount)
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: mount.Name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
	}
	if secret := env.Spec.ImagePullSecret; secret != "" {
		spec.ImagePullSecrets = []corev1.LocalObjectReference{{Name: secret}}
	}
	builder = overlay(builder, env.Spec.Builder.Container)
	builder.Name = builderName
	spec.Containers = []corev1.Container{builder}
	spec = overlay(spec, env.Spec.Builder.PodSpec)
	spec.Containers[0].Image = r.config.Images.resolveBuilder(image)
	return spec
}
