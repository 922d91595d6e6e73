package kinds

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"example.com/fission-bundle/types"
)

// KeyRule says what the key of a secret or a config map may be.
const KeyRule = `must be at most 253 letters, digits, '-', '_' and '.', and must not be "." or begin with ".."`

// ValidKey reports whether a key keeps to [KeyRule].
func ValidKey(key string) bool { return len(validation.IsConfigMapKey(key)) == 0 }

// ReservedSecretTypes are those that hold the credentials of a cluster's accounts, or of Helm's
// releases, the platform's own among them. The platform neither reads nor writes such secrets.
func ReservedSecretTypes() []corev1.SecretType {
	return []corev1.SecretType{corev1.SecretTypeServiceAccountToken, "helm.sh/release.v1"}
}

// ValidateNative lists what Kubernetes would refuse in a secret or a config map that has been
// settled. Old is nil for a new one. No fault quotes a value.
func ValidateNative(object, old types.Object) field.ErrorList {
	faults := metadataFaults(object)
	data, values, size := field.NewPath("data"), Values(object), 0
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if size += len(values[key]); !ValidKey(key) {
			faults = append(faults, field.Invalid(data, key, "a key "+KeyRule))
		}
	}
	if size > corev1.MaxSecretSize {
		faults = append(faults, field.Forbidden(data, fmt.Sprintf(
			"the values take %d bytes, and may take %d (1 MiB), a fixed limit; split them up, or put large files in the package", size, corev1.MaxSecretSize)))
	}
	switch o := object.(type) {
	case *corev1.Secret:
		faults = append(faults, secretFaults(o)...)
		if stored, exists := old.(*corev1.Secret); exists && stored.Type != o.Type {
			faults = append(faults, field.Invalid(field.NewPath("type"), o.Type, "cannot be changed from "+string(stored.Type)))
		}
	case *corev1.ConfigMap:
		for _, key := range slices.Sorted(maps.Keys(o.BinaryData)) {
			if _, twice := o.Data[key]; twice {
				faults = append(faults, field.Duplicate(field.NewPath("binaryData"), key))
			}
		}
	}
	if immutable(old) && (!immutable(object) || !maps.EqualFunc(values, Values(old), bytes.Equal)) {
		faults = append(faults, field.Forbidden(data, "it is immutable; delete it and create it again"))
	}
	return faults
}

func metadataFaults(object types.Object) field.ErrorList {
	metadata := field.NewPath("metadata")
	faults := append(metavalidation.ValidateLabels(object.GetLabels(), metadata.Child("labels")),
		apivalidation.ValidateAnnotations(object.GetAnnotations(), metadata.Child("annotations"))...)
	if name := object.GetName(); len(validation.IsDNS1123Subdomain(name)) > 0 {
		faults = append(faults, field.Invalid(metadata.Child("name"), name,
			"must be at most 253 lower-case letters, digits, dashes and dots, with a letter or digit at either end"))
	}
	if namespace := object.GetNamespace(); len(validation.IsDNS1123Label(namespace)) > 0 {
		faults = append(faults, field.Invalid(metadata.Child("namespace"), namespace,
			"must be at most 63 lower-case letters, digits and dashes, with no dash at either end"))
	}
	return faults
}

func secretFaults(secret *corev1.Secret) (faults field.ErrorList) {
	data := field.NewPath("data")
	for _, key := range slices.Sorted(maps.Keys(secret.Data)) {
		if secret.Data[key] == nil {
			faults = append(faults, field.Required(data.Key(key), `null keeps a stored value, and there is none; give one, or "" for an empty one`))
		}
	}
	if slices.Contains(ReservedSecretTypes(), secret.Type) {
		faults = append(faults, field.Forbidden(field.NewPath("type"), "secrets of type "+string(secret.Type)+" are not for functions"))
	}
	for _, key := range map[corev1.SecretType][]string{
		corev1.SecretTypeTLS:              {corev1.TLSCertKey, corev1.TLSPrivateKeyKey},
		corev1.SecretTypeSSHAuth:          {corev1.SSHAuthPrivateKey},
		corev1.SecretTypeDockercfg:        {corev1.DockerConfigKey},
		corev1.SecretTypeDockerConfigJson: {corev1.DockerConfigJsonKey},
	}[secret.Type] {
		if _, present := secret.Data[key]; !present {
			faults = append(faults, field.Required(data.Key(key), "a secret of type "+string(secret.Type)+" has this key"))
		}
	}
	return faults
}

func immutable(object types.Object) bool {
	var flag *bool
	switch o := object.(type) {
	case *corev1.Secret:
		flag = o.Immutable
	case *corev1.ConfigMap:
		flag = o.Immutable
	}
	return flag != nil && *flag
}
