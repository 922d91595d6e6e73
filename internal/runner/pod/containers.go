package pod

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"example.com/fission-bundle/internal/sidecar"
)

// addFetcher also makes every container wait for it before it stops.
func (r *Runner) addFetcher(spec *corev1.PodSpec, settings sidecar.Settings) {
	encoded, _ := json.Marshal(settings) // Strings and numbers always encode.
	fetcher := corev1.Container{
		Name:            fetcherName,
		Image:           r.config.Images.fetcher(),
		ImagePullPolicy: r.config.Images.FetcherPullPolicy,
		Args:            []string{"--fetcher", "--" + sidecar.SettingsFlag, string(encoded)},
		Ports:           []corev1.ContainerPort{{Name: fetcherName, ContainerPort: int32(settings.Port)}},
		Env:             []corev1.EnvVar{{Name: "GOMAXPROCS", Value: "2"}},
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("16Mi"),
		}},
		SecurityContext:          confined(),
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}
	fetcher.SecurityContext.RunAsUser, fetcher.SecurityContext.RunAsGroup = new(int64(user)), new(int64(user))
	if settings.CodeRoot != "" {
		fetcher.VolumeMounts = []corev1.VolumeMount{emptyDirAt(settings.CodeRoot)}
	}
	if settings.CodeRoot == codeRoot {
		fetcher.VolumeMounts = append(fetcher.VolumeMounts, emptyDirAt(secretsRoot), emptyDirAt(configsRoot))
	}
	// A podspec can give the fetcher other resources, as a quota may demand, and nothing else.
	if theirs := containerNamed(spec, fetcherName); theirs != nil {
		addResources(&fetcher, theirs.Resources)
		*theirs = fetcher
	} else {
		spec.Containers = append(spec.Containers, fetcher)
	}
	for i := range spec.Containers {
		if c := &spec.Containers[i]; i == 0 || !hasPreStop(c) {
			c.Lifecycle = cmp.Or(c.Lifecycle, &corev1.Lifecycle{})
			c.Lifecycle.PreStop = &corev1.LifecycleHandler{HTTPGet: &corev1.HTTPGetAction{Path: sidecar.DrainedPath, Port: intstr.FromInt(settings.Port)}}
		}
	}
}

// runtimeName is that of the runtime's container, for an environment or function of that name.
func runtimeName(name string) string {
	if name == fetcherName {
		return "runtime"
	}
	return name
}

func baseContainer(name string) corev1.Container {
	return corev1.Container{
		Name: runtimeName(name),
		// Its last words then reach the pod's status, with no need for the right to read logs.
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	}
}

// confined meets the restricted level of Pod Security.
func confined() *corev1.SecurityContext {
	security := baseContainer("").SecurityContext
	security.RunAsNonRoot, security.ReadOnlyRootFilesystem = new(true), new(true)
	security.Capabilities = &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}
	return security
}

func emptyDirAt(path string) corev1.VolumeMount {
	return corev1.VolumeMount{Name: "fission-" + strings.TrimPrefix(path, "/"), MountPath: path}
}

func containerNamed(spec *corev1.PodSpec, name string) *corev1.Container {
	if spec == nil {
		return nil
	}
	if i := slices.IndexFunc(spec.Containers, func(c corev1.Container) bool { return c.Name == name }); i >= 0 {
		return &spec.Containers[i]
	}
	return nil
}
