package function

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/fission-bundle/cmd/fission/internal/setting"
	"example.com/fission-bundle/types"
)

// configurationSettings give a function its secrets, config maps and variables.
func configurationSettings() settings {
	return settings{
		setting.Repeated("secret", "a `SECRET` to deliver as files; an update replaces the list", func(f *types.Function, names []string) error {
			f.Spec.Secrets = mounts(f.Spec.Secrets, f.Namespace, names)
			return nil
		}),
		setting.Repeated("configmap", "a `CONFIGMAP` to deliver as files; an update replaces the list", func(f *types.Function, names []string) error {
			f.Spec.ConfigMaps = mounts(f.Spec.ConfigMaps, f.Namespace, names)
			return nil
		}),
		setting.Repeated("env-var e", "set a variable, as `KEY=VALUE`; KEY- removes it", func(f *types.Function, pairs []string) error {
			return setting.MergeVariables(&f.Spec.Env, pairs)
		}),
		setting.Repeated("env-from-secret", "take variables from a `SECRET`, or one from SECRET/KEY[:VARIABLE]", func(f *types.Function, from []string) error {
			return importVariables(&f.Spec, from, true)
		}),
		setting.Repeated("env-from-configmap", "take variables from a `CONFIGMAP`, or one from CONFIGMAP/KEY[:VARIABLE]", func(f *types.Function, from []string) error {
			return importVariables(&f.Spec, from, false)
		}),
	}
}

// mounts returns references to the names. One that was there before keeps its mount path.
func mounts(before []types.MountReference, namespace string, names []string) []types.MountReference {
	var after []types.MountReference
	for _, name := range setting.SplitCommas(names) {
		mount := types.MountReference{Name: name, Namespace: namespace}
		if i := slices.IndexFunc(before, func(m types.MountReference) bool { return m.Name == name }); i >= 0 {
			mount = before[i]
		}
		if !slices.Contains(after, mount) {
			after = append(after, mount)
		}
	}
	return after
}

// importVariables replaces all the variables that a function takes from secrets, or else from config maps.
func importVariables(spec *types.FunctionSpec, references []string, secret bool) error {
	spec.EnvFrom = slices.DeleteFunc(spec.EnvFrom, func(from corev1.EnvFromSource) bool { return (from.SecretRef != nil) == secret })
	spec.Env = slices.DeleteFunc(spec.Env, func(v corev1.EnvVar) bool { return v.ValueFrom != nil && (v.ValueFrom.SecretKeyRef != nil) == secret })
	for _, reference := range references {
		name, selector, oneKey := strings.Cut(reference, "/")
		key, variable, _ := strings.Cut(selector, ":")
		object, variable := corev1.LocalObjectReference{Name: name}, cmp.Or(variable, key)
		switch {
		case name == "", oneKey && key == "":
			return fmt.Errorf("%q is not NAME, NAME/KEY or NAME/KEY:VARIABLE", reference)
		case oneKey && secret:
			from := &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: object, Key: key}}
			setting.PutVariable(&spec.Env, corev1.EnvVar{Name: variable, ValueFrom: from})
		case oneKey:
			from := &corev1.EnvVarSource{ConfigMapKeyRef: &corev1.ConfigMapKeySelector{LocalObjectReference: object, Key: key}}
			setting.PutVariable(&spec.Env, corev1.EnvVar{Name: variable, ValueFrom: from})
		case secret:
			spec.EnvFrom = append(spec.EnvFrom, corev1.EnvFromSource{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: object}})
		default:
			spec.EnvFrom = append(spec.EnvFrom, corev1.EnvFromSource{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: object}})
		}
	}
	return nil
}
