package configure

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"example.com/fission-bundle/types"
)

// Use is a reference to a source.
type Use struct {
	Source
	// Key is empty if all of the source is used.
	Key      string
	Optional bool
}

// FunctionUses lists the references in a function's spec, apart from those in its podspec.
func FunctionUses(fn *types.Function) []Use {
	var uses []Use
	for _, mount := range fn.Spec.Secrets {
		uses = append(uses, Use{Source: Source{true, fn.Namespace, mount.Name}})
	}
	for _, mount := range fn.Spec.ConfigMaps {
		uses = append(uses, Use{Source: Source{false, fn.Namespace, mount.Name}})
	}
	return append(uses, variableUses(fn.Namespace, fn.Spec.EnvFrom, fn.Spec.Env)...)
}

// EnvironmentUses lists the references in the variables of an environment's runtime.
func EnvironmentUses(env *types.Environment) []Use {
	container := env.Spec.Runtime.Container
	if container == nil {
		return nil
	}
	return variableUses(env.Namespace, container.EnvFrom, container.Env)
}

// BuilderUses lists those of its builder, with its podspec.
func BuilderUses(env *types.Environment) []Use {
	uses := podSpecUses(env.Namespace, env.Spec.Builder.PodSpec)
	if container := env.Spec.Builder.Container; container != nil {
		uses = append(uses, variableUses(env.Namespace, container.EnvFrom, container.Env)...)
	}
	return uses
}

func podSpecUses(namespace string, spec *corev1.PodSpec) (uses []Use) {
	if spec == nil {
		return nil
	}
	for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
		uses = append(uses, variableUses(namespace, container.EnvFrom, container.Env)...)
	}
	for _, volume := range spec.Volumes {
		if secret := volume.Secret; secret != nil {
			uses = append(uses, Use{Source: Source{true, namespace, secret.SecretName}, Optional: isTrue(secret.Optional)})
		} else if configMap := volume.ConfigMap; configMap != nil {
			uses = append(uses, Use{Source: Source{false, namespace, configMap.Name}, Optional: isTrue(configMap.Optional)})
		}
	}
	return uses
}

func variableUses(namespace string, wholes []corev1.EnvFromSource, variables []corev1.EnvVar) (uses []Use) {
	for _, from := range wholes {
		if use, refers := wholeUse(namespace, from); refers {
			uses = append(uses, use)
		}
	}
	for _, variable := range variables {
		if use, refers := keyUse(namespace, variable); refers {
			uses = append(uses, use)
		}
	}
	return uses
}

func keyUse(namespace string, variable corev1.EnvVar) (use Use, refers bool) {
	switch from := variable.ValueFrom; {
	case from == nil:
	case from.SecretKeyRef != nil:
		return Use{Source{true, namespace, from.SecretKeyRef.Name}, from.SecretKeyRef.Key, isTrue(from.SecretKeyRef.Optional)}, true
	case from.ConfigMapKeyRef != nil:
		return Use{Source{false, namespace, from.ConfigMapKeyRef.Name}, from.ConfigMapKeyRef.Key, isTrue(from.ConfigMapKeyRef.Optional)}, true
	}
	return Use{}, false
}

func wholeUse(namespace string, from corev1.EnvFromSource) (use Use, refers bool) {
	switch {
	case from.SecretRef != nil:
		return Use{Source: Source{true, namespace, from.SecretRef.Name}, Optional: isTrue(from.SecretRef.Optional)}, true
	case from.ConfigMapRef != nil:
		return Use{Source: Source{false, namespace, from.ConfigMapRef.Name}, Optional: isTrue(from.ConfigMapRef.Optional)}, true
	}
	return Use{}, false
}

// selector is the reference to one key, as a pod has it.
func (u Use) selector() *corev1.EnvVarSource {
	object := corev1.LocalObjectReference{Name: u.Name}
	if u.Secret {
		return &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: object, Key: u.Key}}
	}
	return &corev1.EnvVarSource{ConfigMapKeyRef: &corev1.ConfigMapKeySelector{LocalObjectReference: object, Key: u.Key}}
}

func isTrue(flag *bool) bool { return flag != nil && *flag }
