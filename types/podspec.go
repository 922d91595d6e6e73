package types

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The pool manager creates pods on behalf of whoever can write a function. These lists keep such
// pods from their node, and from the credentials of service accounts. A field that Kubernetes adds
// is refused until it is listed.
const (
	podFields = "affinity containers dnsConfig dnsPolicy enableServiceLinks hostAliases hostname imagePullSecrets initContainers " +
		"nodeSelector priorityClassName restartPolicy runtimeClassName schedulerName securityContext shareProcessNamespace " +
		"subdomain terminationGracePeriodSeconds tolerations topologySpreadConstraints volumes"
	podSecurityFields = "fsGroup fsGroupChangePolicy runAsGroup runAsNonRoot runAsUser seccompProfile supplementalGroups"
	containerFields   = "args command env envFrom image imagePullPolicy lifecycle livenessProbe name ports readinessProbe resources " +
		"securityContext startupProbe terminationMessagePath terminationMessagePolicy volumeMounts workingDir"
	containerSecurityFields = "capabilities readOnlyRootFilesystem runAsGroup runAsNonRoot runAsUser seccompProfile"
	portFields              = "containerPort name protocol"
	volumeFields            = "configMap csi downwardAPI emptyDir ephemeral name persistentVolumeClaim projected secret"
	projectionFields        = "configMap downwardAPI secret"
)

func (c *checker) podSpec(at *field.Path, spec *corev1.PodSpec) {
	if spec == nil {
		return
	}
	c.only(at, spec, podFields)
	if security := spec.SecurityContext; security != nil {
		c.only(at.Child("securityContext"), security, podSecurityFields)
		c.seccomp(at.Child("securityContext"), security.SeccompProfile)
	}
	if grace := spec.TerminationGracePeriodSeconds; grace != nil {
		c.count(at.Child("terminationGracePeriodSeconds"), int(*grace))
	}
	for i := range spec.Containers {
		c.container(at.Child("containers").Index(i), &spec.Containers[i])
	}
	for i, container := range spec.InitContainers {
		container.RestartPolicy = nil // Here it makes a sidecar.
		c.container(at.Child("initContainers").Index(i), &container)
	}
	for i, volume := range spec.Volumes {
		c.only(at.Child("volumes").Index(i), volume, volumeFields)
		if volume.Projected != nil {
			for j, source := range volume.Projected.Sources {
				c.only(at.Child("volumes").Index(i).Child("projected", "sources").Index(j), source, projectionFields)
			}
		}
	}
}

func (c *checker) container(at *field.Path, container *corev1.Container) {
	if container == nil {
		return
	}
	c.only(at, container, containerFields)
	c.variables(at.Child("env"), container.Env)
	for i, port := range container.Ports {
		c.only(at.Child("ports").Index(i), port, portFields)
		c.between(at.Child("ports").Index(i).Child("containerPort"), int(port.ContainerPort), 1, 65535)
	}
	security, at := container.SecurityContext, at.Child("securityContext")
	if security == nil {
		return
	}
	c.only(at, security, containerSecurityFields)
	c.seccomp(at, security.SeccompProfile)
	if security.Capabilities != nil {
		for i, capability := range security.Capabilities.Add {
			oneOf(c, at.Child("capabilities", "add").Index(i), capability, "NET_BIND_SERVICE")
		}
	}
}

func (c *checker) seccomp(at *field.Path, profile *corev1.SeccompProfile) {
	if profile != nil {
		oneOf(c, at.Child("seccompProfile", "type"), profile.Type, corev1.SeccompProfileTypeRuntimeDefault, corev1.SeccompProfileTypeLocalhost)
	}
}

// only refuses the fields of a section that are set, other than to false, and not among the allowed.
func (c *checker) only(at *field.Path, section any, allowed string) {
	var fields map[string]json.RawMessage
	encoded, _ := json.Marshal(section) // Kubernetes' types always encode, as objects.
	_ = json.Unmarshal(encoded, &fields)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if string(fields[name]) != "false" && !slices.Contains(strings.Fields(allowed), name) {
			c.forbid(at.Child(name), "a function's pod cannot have this; leave it out")
		}
	}
}
