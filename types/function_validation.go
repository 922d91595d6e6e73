package types

import (
	"math"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Validate implements [Resource].
func (f *Function) Validate() field.ErrorList {
	c, spec := check(f)
	s := &f.Spec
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
		if reservedVariable(variable.Name) {
			c.invalid(spec.Child("env").Index(i).Child("name"), variable.Name, "is reserved for the platform")
		}
		if from := variable.ValueFrom; from != nil && (from.FieldRef != nil || from.ResourceFieldRef != nil || from.FileKeyRef != nil) {
			c.forbid(spec.Child("env").Index(i).Child("valueFrom"), "must be a secretKeyRef or a configMapKeyRef")
		}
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
	return c.errs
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
		if len(validation.IsDNS1123Subdomain(mount.Name)) > 0 { // It becomes the name of a directory.
			c.invalid(at.Index(i).Child("name"), mount.Name, "must be a name of lower-case letters, digits, dashes and dots")
		}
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

func reservedVariable(name string) bool {
	return strings.HasPrefix(name, "FISSION_") ||
		slices.Contains([]string{"RESOURCE_VERSION_COUNT", "LD_PRELOAD", "NODE_OPTIONS", "PYTHONPATH"}, name) ||
		slices.Contains([]string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"}, strings.ToUpper(name))
}
