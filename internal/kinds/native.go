package kinds

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"example.com/fission-bundle/types"
)

// Native reports whether the kind is Kubernetes' own: a secret or a config map. Those have no spec,
// status or generation.
func (k Kind) Native() bool { return k.Name == "Secret" || k.Name == "ConfigMap" }

// Revealing returns the kind with the path at which the REST API gives out secrets' values.
func (k Kind) Revealing() Kind {
	if k.Name == "Secret" {
		k.Path = "/v2/secretvalues"
	}
	return k
}

// Edition grows with each change to an object that roles act on. It is the generation, or for a
// kind that has none, the resource version.
func Edition(object types.Object) int64 {
	if _, isResource := object.(types.Resource); isResource {
		return object.GetGeneration()
	}
	version, _ := strconv.ParseInt(object.GetResourceVersion(), 10, 64) // Every store gives out numbers.
	return version
}

// Conceal leaves a secret with its keys, each with the value nil. It does nothing to other objects.
func Conceal(object any) {
	if secret, isSecret := object.(*corev1.Secret); isSecret {
		for key := range secret.Data {
			secret.Data[key] = nil
		}
	}
}

// Settle puts a secret into the form in which it is stored. A key with the value nil keeps the one
// that it has in old, which is nil for a new secret. It does nothing to other objects.
func Settle(object, old types.Object) {
	secret, isSecret := object.(*corev1.Secret)
	if !isSecret {
		return
	}
	if stored, exists := old.(*corev1.Secret); exists {
		for key, value := range secret.Data {
			if value == nil {
				secret.Data[key] = stored.Data[key]
			}
		}
	}
	if secret.Data == nil && len(secret.StringData) > 0 {
		secret.Data = map[string][]byte{}
	}
	for key, text := range secret.StringData {
		secret.Data[key] = []byte(text)
	}
	if secret.StringData = nil; secret.Type == "" {
		secret.Type = corev1.SecretTypeOpaque
	}
	delete(secret.Annotations, corev1.LastAppliedConfigAnnotation) // It repeats the values.
}

// Values returns the content of a secret or a config map, by key. The caller must not alter it.
func Values(object types.Object) map[string][]byte {
	if secret, isSecret := object.(*corev1.Secret); isSecret {
		return secret.Data
	}
	configMap := object.(*corev1.ConfigMap)
	values := make(map[string][]byte, len(configMap.Data)+len(configMap.BinaryData))
	for key, text := range configMap.Data {
		values[key] = []byte(text)
	}
	for key, value := range configMap.BinaryData {
		values[key] = value
	}
	return values
}
