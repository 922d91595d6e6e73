package buildermgr

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/configure"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// readTimeout keeps a store that does not answer from holding up the agenda.
const readTimeout = 10 * time.Second

// variables are what a builder takes from secrets and config maps.
type variables struct {
	values map[string]string
	// secrets are the values to keep out of the log.
	secrets []string
	failure error
}

// variableReader reads the sources of one namespace.
type variableReader struct {
	variables
	client    *client.Client
	namespace string
}

func readVariables(ctx context.Context, c *client.Client, env *types.Environment) variables {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	r := &variableReader{client: c, namespace: env.Namespace}
	if spec := env.Spec.Builder.PodSpec; spec != nil { // Only a kubelet sets these, but they must exist, and be kept secret.
		for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
			r.readContainer(ctx, &container)
		}
	}
	if container := env.Spec.Builder.Container; container != nil {
		r.values = r.readContainer(ctx, container)
	}
	return r.variables
}

func (r *variableReader) readContainer(ctx context.Context, container *corev1.Container) map[string]string {
	values := map[string]string{}
	for _, from := range container.EnvFrom {
		var all map[string]string
		if ref := from.SecretRef; ref != nil {
			all = r.read(ctx, true, ref.Name, "", ref.Optional)
		} else if ref := from.ConfigMapRef; ref != nil {
			all = r.read(ctx, false, ref.Name, "", ref.Optional)
		}
		for key, value := range all {
			values[from.Prefix+key] = value
		}
	}
	for _, variable := range container.Env {
		var one map[string]string
		switch from := variable.ValueFrom; {
		case from == nil:
			delete(values, variable.Name)
		case from.SecretKeyRef != nil:
			one = r.read(ctx, true, from.SecretKeyRef.Name, from.SecretKeyRef.Key, from.SecretKeyRef.Optional)
		case from.ConfigMapKeyRef != nil:
			one = r.read(ctx, false, from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Key, from.ConfigMapKeyRef.Optional)
		}
		for _, value := range one {
			values[variable.Name] = value
		}
	}
	return values
}

// read returns one key of a source, or with none, all of them.
func (r *variableReader) read(ctx context.Context, secret bool, name, key string, optional *bool) map[string]string {
	var object types.Object
	var err error
	if secret {
		object, err = r.client.Secrets(r.namespace).WithValues().Get(ctx, name)
	} else {
		object, err = r.client.ConfigMaps(r.namespace).WithValues().Get(ctx, name)
	}
	source, required := configure.Source{Secret: secret, Namespace: r.namespace, Name: name}, optional == nil || !*optional
	if err != nil {
		if !apierrors.IsNotFound(err) {
			r.failure = fmt.Errorf("cannot read %v, from which the builder takes variables: %w", source, err)
		} else if required {
			r.failure = fmt.Errorf("%v, from which the builder takes variables, does not exist in namespace %q; create it", source, r.namespace)
		}
		return nil
	}
	found := map[string]string{}
	for name, value := range kinds.Values(object) {
		if key != "" && name != key {
			continue
		}
		if found[name] = string(value); secret {
			r.secrets = append(r.secrets, string(value))
		}
	}
	if key != "" && len(found) == 0 && required {
		r.failure = fmt.Errorf("%v has no key %q, from which the builder takes a variable; add it", source, key)
	}
	return found
}
