// Package configure works out the files and variables that a function gets from secrets and config maps.
package configure

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// Source names a secret or a config map.
type Source struct {
	Secret          bool
	Namespace, Name string
}

// SourceOf names the object of type T that has that namespace and name.
func SourceOf[T types.Object](namespace, name string) Source {
	_, secret := any(*new(T)).(*corev1.Secret)
	return Source{secret, namespace, name}
}

// String is how messages mention it.
func (s Source) String() string {
	if s.Secret {
		return fmt.Sprintf("secret %q", s.Name)
	}
	return fmt.Sprintf("config map %q", s.Name)
}

// command is the command line that gives the source a key.
func (s Source) command(verb, key string) string {
	group, namespace := "configmap", ""
	if s.Secret {
		group = "secret"
	}
	if s.Namespace != corev1.NamespaceDefault {
		namespace = " -n " + s.Namespace
	}
	return fmt.Sprintf("fission %s %s%s --name %s --from-literal %s=VALUE", group, verb, namespace, s.Name, key)
}

// content is a stored source. Many functions may share one, and most have no user, so what is worked
// out from it is worked out once, when first needed.
type content struct {
	values func() map[string][]byte
	digest func() []byte
	// texts are the values as variables.
	texts func() map[string]string
	// binary is a config map's binaryData, from which Kubernetes takes no variables.
	binary map[string][]byte
}

// Catalogue holds the secrets and config maps that exist. It is not safe for concurrent use.
type Catalogue struct {
	key, keyMark string
	sources      map[Source]*content
}

// NewCatalogue returns an empty catalogue. Without the key, its digests tell nothing of any value.
func NewCatalogue(key string) *Catalogue {
	c := &Catalogue{sources: map[Source]*content{}}
	c.Rekey(key)
	return c
}

// Rekey changes the key of the configurations that are worked out from now on.
func (c *Catalogue) Rekey(key string) {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte("key mark"))
	c.key, c.keyMark = key, fmt.Sprintf("%.3x", mac.Sum(nil))
}

// Key returns the key, and the [Configuration.KeyMark] that stands for it.
func (c *Catalogue) Key() (key, mark string) { return c.key, c.keyMark }

// Put records the state of a source, which must not be altered afterwards.
func (c *Catalogue) Put(source Source, object types.Object) {
	stored := &content{values: sync.OnceValue(func() map[string][]byte { return kinds.Values(object) })}
	stored.digest = sync.OnceValue(func() []byte {
		sum := sha256.New()
		_ = json.NewEncoder(sum).Encode(stored.values()) // Bytes always encode.
		return sum.Sum(nil)
	})
	stored.texts = sync.OnceValue(func() map[string]string {
		texts := map[string]string{}
		for key, value := range stored.values() {
			texts[key] = string(value)
		}
		return texts
	})
	if configMap, isConfigMap := object.(*corev1.ConfigMap); isConfigMap {
		stored.binary = configMap.BinaryData
	}
	c.sources[source] = stored
}

// Remove records that a source is gone.
func (c *Catalogue) Remove(source Source) { delete(c.sources, source) }
