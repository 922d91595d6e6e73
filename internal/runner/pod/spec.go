package pod

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/kube"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/sidecar"
	"example.com/fission-bundle/types"
)

const (
	fetcherName = sidecar.Container
	codeRoot    = "/userfunc"
	secretsRoot = "/" + runner.SecretsDir
	configsRoot = "/" + runner.ConfigsDir
	// user is the fetcher's, whatever a podspec says. It is also that of the platform's own images.
	user = 65532

	// Fission's runtimes expect these two.
	runtimePort, fetcherPort = 8888, 8000
	// A function's own image may well listen on 8000.
	fetcherPortBesideImage = 28000
)

// podFor returns the pod of a template. Its first container is the runtime.
func (r *Runner) podFor(t runner.Template, suffix string) (*corev1.Pod, error) {
	pod := &corev1.Pod{ObjectMeta: r.metadataFor(t, suffix)}
	var settings sidecar.Settings
	if t.Environment != nil {
		settings.Port, settings.RuntimePort, settings.CodeRoot = fetcherPort, runtimePort, codeRoot
		pod.Spec = r.runtimeSpec(t.Environment, t.Function)
	} else {
		pod.Spec = imageSpec(t.Function)
		settings.Port, settings.RuntimePort = fetcherPortBesideImage, int(pod.Spec.Containers[0].Ports[0].ContainerPort)
		if settings.Port == settings.RuntimePort {
			settings.Port++
		}
	}
	if fn := t.Function; fn != nil { // Its image may print, or fail, before it is asked to load anything.
		settings.Nameplate = r.nameplate(pod, fn.Name, fn.UID)
	}
	pod.Spec.TerminationGracePeriodSeconds = new(int64(t.GracePeriod().Seconds()))
	return pod, r.complete(pod, settings)
}

// complete adds what every pod has, whatever a podspec says.
func (r *Runner) complete(pod *corev1.Pod, settings sidecar.Settings) error {
	settings.TokenDigest = sidecar.Digest(sidecar.Token(r.config.Key.Current(), pod.Namespace, pod.Name))
	r.addFetcher(&pod.Spec, settings)
	for _, name := range r.config.Images.PullSecrets {
		pod.Spec.ImagePullSecrets = append(pod.Spec.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	}
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	pod.Spec.AutomountServiceAccountToken = new(false)
	pod.Spec.EnableServiceLinks = cmp.Or(pod.Spec.EnableServiceLinks, new(false))
	return r.refuseCredentials(pod)
}

func (r *Runner) metadataFor(t runner.Template, suffix string) metav1.ObjectMeta {
	meta := metav1.ObjectMeta{
		Labels: map[string]string{kube.ManagedByLabel: kube.ManagedBy},
		Annotations: map[string]string{
			formatAnnotation:   format,
			templateAnnotation: t.Digest,
			imagesAnnotation:   r.imagesDigest(),
			"cluster-autoscaler.kubernetes.io/safe-to-evict": "true",
		},
	}
	if env := t.Environment; env != nil {
		meta.Name, meta.Namespace, meta.Labels[environmentLabel] = env.Name, env.Namespace, env.Name
		if runner.BuiltIn(imageOf(env, t.Function)) == "" {
			meta.Annotations[reloadableAnnotation] = "true"
		}
	}
	if fn := t.Function; fn != nil {
		meta.Name, meta.Namespace, meta.Labels[functionLabel] = fn.Name, fn.Namespace, fn.Name
	}
	meta.Name = fmt.Sprintf("%.52s-%s", meta.Name, suffix) // It is a host name too.
	return meta
}

// runtimeSpec lays an environment's settings over the defaults, and over those a function's, if there is one.
func (r *Runner) runtimeSpec(env *types.Environment, fn *types.Function) corev1.PodSpec {
	image := imageOf(env, fn)
	runtime := baseContainer(env.Name)
	runtime.Ports = []corev1.ContainerPort{{Name: "http-env", ContainerPort: runtimePort}}
	runtime.Env = []corev1.EnvVar{{Name: "FISSION_SECRETS_DIR", Value: secretsRoot}, {Name: "FISSION_CONFIGS_DIR", Value: configsRoot}}
	addResources(&runtime, env.Spec.Resources)
	name := runtime.Name
	spec := r.specAround(env, image, runtime, env.Spec.Runtime.Container, codeRoot, secretsRoot, configsRoot)
	spec = overlay(spec, env.Spec.Runtime.PodSpec)
	if fn != nil {
		spec = overlay(spec, renaming(fn.Spec.PodSpec, runtimeName(fn.Name), name))
		addResources(&spec.Containers[0], fn.Spec.Resources)
		if runner.BuiltIn(image) == "" { // Ours take them with the code.
			addVariables(&spec.Containers[0], fn.Spec.Env)
		}
	}
	spec.Containers[0].Image = r.config.Images.resolve(image)
	return spec
}

// specAround returns a pod with one container of an environment: main, with the user's own laid over
// it, and an empty directory at each of the paths.
func (r *Runner) specAround(env *types.Environment, image string, main corev1.Container, own *corev1.Container, paths ...string) corev1.PodSpec {
	spec := corev1.PodSpec{ShareProcessNamespace: new(true)} // As process 1, it would ignore SIGTERM and leave zombies.
	main.ImagePullPolicy = corev1.PullIfNotPresent           // Fission's images have no tag, and would be pulled for each pod.
	if runner.BuiltIn(image) != "" {                         // Other images may need root, and to write anywhere.
		main.SecurityContext, main.ImagePullPolicy = confined(), r.config.Images.PullPolicy
		paths = append(paths, "/tmp")
	}
	for _, path := range paths {
		mount, dir := emptyDirAt(path), &corev1.EmptyDirVolumeSource{}
		if path == secretsRoot { // They stay off the node's disk.
			dir.Medium = corev1.StorageMediumMemory
		}
		main.VolumeMounts = append(main.VolumeMounts, mount)
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: mount.Name, VolumeSource: corev1.VolumeSource{EmptyDir: dir}})
	}
	if secret := env.Spec.ImagePullSecret; secret != "" {
		spec.ImagePullSecrets = []corev1.LocalObjectReference{{Name: secret}}
	}
	spec.Containers = []corev1.Container{overlay(main, own)}
	spec.Containers[0].Name = main.Name
	return spec
}

// imageOf is the runtime's image as the last of those settings names it.
func imageOf(env *types.Environment, fn *types.Function) string {
	name := runtimeName(env.Name)
	layers := []*corev1.Container{env.Spec.Runtime.Container, containerNamed(env.Spec.Runtime.PodSpec, name)}
	if fn != nil {
		layers = append(layers, containerNamed(fn.Spec.PodSpec, name), containerNamed(fn.Spec.PodSpec, runtimeName(fn.Name)))
	}
	return lastImage(env.Spec.Runtime.Image, layers...)
}

func lastImage(image string, layers ...*corev1.Container) string {
	for _, layer := range layers {
		if layer != nil {
			image = cmp.Or(layer.Image, image)
		}
	}
	return image
}

// imageSpec is for a function that is an image: the container of its name, or else its first.
func imageSpec(fn *types.Function) corev1.PodSpec {
	main := cmp.Or(containerNamed(fn.Spec.PodSpec, fn.Name), &fn.Spec.PodSpec.Containers[0])
	base := baseContainer(cmp.Or(main.Name, fn.Name))
	spec := overlay(corev1.PodSpec{Containers: []corev1.Container{base}}, renaming(fn.Spec.PodSpec, main.Name, base.Name))
	runtime := &spec.Containers[0]
	if len(runtime.Ports) == 0 {
		runtime.Ports = []corev1.ContainerPort{{ContainerPort: runtimePort}}
	}
	addResources(runtime, fn.Spec.Resources)
	addVariables(runtime, fn.Spec.Env)
	return spec
}

// addVariables is for a function's variables, which the pool manager has spelled out one by one.
func addVariables(c *corev1.Container, variables []corev1.EnvVar) {
	for _, variable := range variables {
		variable.Value = strings.ReplaceAll(variable.Value, "$", "$$") // The kubelet would expand $(NAME).
		c.Env = append(slices.DeleteFunc(c.Env, func(old corev1.EnvVar) bool { return old.Name == variable.Name }), variable)
	}
}

// refuseCredentials keeps the platform's tokens from functions that share its namespace. Helm's
// record of the release has them too.
func (r *Runner) refuseCredentials(pod *corev1.Pod) error {
	encoded, err := json.Marshal(pod.Spec)
	if pod.Namespace == r.config.Cluster.Namespace &&
		(bytes.Contains(encoded, []byte(strconv.Quote(kube.CredentialsSecret))) || bytes.Contains(encoded, []byte(`"sh.helm.release.`))) {
		return &runner.Failure{Reason: types.ReasonInvalid, Message: "the pod would refer to " + kube.CredentialsSecret +
			", the platform's own Secret, or to a Helm release; use another"}
	}
	return err
}
