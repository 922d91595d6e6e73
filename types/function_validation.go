package types

import (
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Validate implements [Resource].
func (f *Function) Validate() field.ErrorList {
	c, spec := check(f)
	c.function(spec, &f.Spec)
	return c.errs
}

func (c *checker) function(spec *field.Path, s *FunctionSpec) {
	if s.Executor() != ExecutorContainer {
		c.reference(spec.Child("environment"), s.Environment.Name, s.Environment.Namespace)
		c.reference(spec.Child("package", "packageref"), s.Package.PackageRef.Name, s.Package.PackageRef.Namespace)
	} else if s.PodSpec == nil || len(s.PodSpec.Containers) == 0 {
		c.require(spec.Child("podspec"), "", "the container executor runs the image that it names")
	}
	c.podSpec(spec.Child("podspec"), s.PodSpec)
	c.mounts(spec.Child("secrets"), s.Secrets)
	c.mounts(spec.Child("configmaps"), s.ConfigMaps)
	c.variables(spec.Child("env"), s.Env)
	for i, variable := range s.Env {
		if ReservedVariable(variable.Name) {
			c.invalid(spec.Child("env").Index(i).Child("name"), variable.Name, "is reserved for the platform")
		}
		c.valueFrom(spec.Child("env").Index(i).Child("valueFrom"), variable)
	}
	for i, from := range s.EnvFrom {
		c.envFrom(spec.Child("envFrom").Index(i), from)
	}
	c.resources(spec.Child("resources"), s.Resources)
	c.strategy(spec.Child("InvokeStrategy"), s)
	c.count(spec.Child("functionTimeout"), s.FunctionTimeout)
	c.count(spec.Child("concurrency"), s.Concurrency)
	c.count(spec.Child("requestsPerPod"), s.RequestsPerPod)
	c.count(spec.Child("retainPods"), s.RetainPods)
	if s.IdleTimeout != nil {
		c.count(spec.Child("idletimeout"), *s.IdleTimeout)
	}
	c.addons(spec, s)
}

func (c *checker) addons(spec *field.Path, s *FunctionSpec) {
	if s.ProvisionedConcurrency != nil {
		c.count(spec.Child("provisionedConcurrency", "target"), s.ProvisionedConcurrency.Target)
	}
	if s.Streaming != nil {
		oneOf(c, spec.Child("streaming", "protocol"), s.Streaming.Protocol, "auto", "sse", "chunked", "websocket")
		c.count(spec.Child("streaming", "idleTimeoutSeconds"), s.Streaming.IdleTimeoutSeconds)
		c.count(spec.Child("streaming", "maxDurationSeconds"), s.Streaming.MaxDurationSeconds)
	}
	if s.Invocation != nil {
		c.invocation(spec.Child("invocation"), s.Invocation)
	}
	if s.Versioning != nil {
		oneOf(c, spec.Child("versioning", "mode"), s.Versioning.Mode, "auto", "manual")
		if retain := s.Versioning.Retain; retain != nil {
			c.between(spec.Child("versioning", "retain"), *retain, 1, math.MaxInt32)
		}
	}
}

func (c *checker) strategy(at *field.Path, s *FunctionSpec) {
	oneOf(c, at.Child("StrategyType"), s.InvokeStrategy.StrategyType, "execution")
	at = at.Child("ExecutionStrategy")
	e := &s.InvokeStrategy.ExecutionStrategy
	oneOf(c, at.Child("ExecutorType"), e.ExecutorType, ExecutorPoolManager, ExecutorNewDeploy, ExecutorContainer)
	c.count(at.Child("MinScale"), e.MinScale)
	c.count(at.Child("MaxScale"), e.MaxScale)
	c.count(at.Child("SpecializationTimeout"), e.SpecializationTimeout)
	c.between(at.Child("TargetCPUPercent"), e.TargetCPUPercent, 0, 100)
	switch {
	case e.MaxScale == 0 && (e.ExecutorType == ExecutorNewDeploy || e.ExecutorType == ExecutorContainer):
		c.invalid(at.Child("MaxScale"), 0, "must be at least 1 for the "+string(e.ExecutorType)+" executor")
	case e.MaxScale > 0 && e.MinScale > e.MaxScale:
		c.invalid(at.Child("MinScale"), e.MinScale, "must not be more than MaxScale")
	}
}

func (c *checker) mounts(at *field.Path, mounts []MountReference) {
	taken := map[string]bool{}
	for _, mount := range mounts {
		if mount.MountPath == "" {
			taken[path.Join(c.namespace, mount.Name)] = true
		}
	}
	for i, mount := range mounts {
		c.sourceName(at.Index(i), mount.Name) // It becomes the name of a directory.
		c.sameNamespace(at.Index(i).Child("namespace"), mount.Namespace)
		if mount.MountPath == "" {
			continue
		}
		place := path.Clean(mount.MountPath)
		if !filepath.IsLocal(place) {
			c.invalid(at.Index(i).Child("mountPath"), mount.MountPath, "must be relative, and stay below its root")
		}
		if taken[place] {
			c.add(field.Duplicate(at.Index(i).Child("mountPath"), mount.MountPath))
		}
		taken[place] = true
	}
}

func (c *checker) valueFrom(at *field.Path, variable corev1.EnvVar) {
	switch from := variable.ValueFrom; {
	case from == nil || *from == corev1.EnvVarSource{}:
	case from.FieldRef != nil || from.ResourceFieldRef != nil || from.FileKeyRef != nil || from.SecretKeyRef != nil && from.ConfigMapKeyRef != nil:
		c.forbid(at, "must be a secretKeyRef or a configMapKeyRef")
	case variable.Value != "":
		c.forbid(at, "a variable has a value or a valueFrom, not both")
	case from.SecretKeyRef != nil:
		c.sourceKey(at.Child("secretKeyRef"), from.SecretKeyRef.Name, from.SecretKeyRef.Key)
	default:
		c.sourceKey(at.Child("configMapKeyRef"), from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Key)
	}
}

func (c *checker) envFrom(at *field.Path, from corev1.EnvFromSource) {
	if strings.ContainsAny(from.Prefix, "=\x00") {
		c.invalid(at.Child("prefix"), from.Prefix, "must be the start of a name with no '=' in it")
	}
	switch {
	case (from.SecretRef == nil) == (from.ConfigMapRef == nil):
		c.forbid(at, "must have a secretRef or a configMapRef")
	case from.SecretRef != nil:
		c.sourceName(at.Child("secretRef"), from.SecretRef.Name)
	default:
		c.sourceName(at.Child("configMapRef"), from.ConfigMapRef.Name)
	}
}

// sourceName checks the name of a secret or a config map.
func (c *checker) sourceName(at *field.Path, name string) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		c.invalid(at.Child("name"), name, "must be a name of lower-case letters, digits, dashes and dots")
	}
}

func (c *checker) sourceKey(at *field.Path, name, key string) {
	c.sourceName(at, name)
	if len(validation.IsConfigMapKey(key)) > 0 {
		c.invalid(at.Child("key"), key, "must be a key of letters, digits, '-', '_' and '.'")
	}
}

// ReservedVariable reports whether a name is one that a function's variables cannot have.
func ReservedVariable(name string) bool {
	return strings.HasPrefix(name, "FISSION_") ||
		slices.Contains([]string{"RESOURCE_VERSION_COUNT", "LD_PRELOAD", "NODE_OPTIONS", "PYTHONPATH"}, name) ||
		slices.Contains([]string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"}, strings.ToUpper(name))
}
