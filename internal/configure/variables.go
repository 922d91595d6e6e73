package configure

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"

	"example.com/fission-bundle/types"
)

const (
	// maxVariable is the most that Linux passes to a new program as one NAME=VALUE, with its NUL.
	maxVariable = 128 << 10
	// maxVariables leaves room for arguments and the runtime's own variables, on macOS too.
	maxVariables = 512 << 10
)

type variable struct {
	value string
	// from is zero for a value that is in the spec.
	from Use
	// inherited marks one of the environment's.
	inherited bool
}

// inherit takes those of a runtime's variables that refer to a source. It is started with the others.
func (r *resolver) inherit(env *types.Environment) {
	if env == nil || env.Spec.Runtime.Container == nil {
		return
	}
	r.inheritFrom(env.Spec.Runtime.Container)
	r.yieldTo(env.Spec.Runtime.PodSpec, env.Name)
}

func (r *resolver) inheritFrom(container *corev1.Container) {
	r.inheriting = true
	defer func() { r.inheriting = false }()
	r.importEach(container.EnvFrom)
	for _, v := range container.Env {
		if _, refers := keyUse(r.namespace, v); refers {
			r.define(v)
		} else {
			delete(r.variables, v.Name)
		}
	}
}

func (r *resolver) importEach(wholes []corev1.EnvFromSource) {
	for _, from := range wholes {
		if use, refers := wholeUse(r.namespace, from); refers {
			r.importAll("envFrom", use, from.Prefix)
		}
	}
}

// reserved is less strict with an environment, which may set a proxy, say.
func (r *resolver) reserved(name string) bool {
	if r.inheriting {
		return strings.HasPrefix(name, "FISSION_")
	}
	return types.ReservedVariable(name)
}

// yieldTo drops the variables that a podspec sets in the container of one of those names.
func (r *resolver) yieldTo(spec *corev1.PodSpec, names ...string) {
	if spec == nil {
		return
	}
	for _, container := range spec.Containers {
		if slices.Contains(names, container.Name) {
			for _, v := range container.Env {
				delete(r.variables, v.Name)
			}
		}
	}
}

// importAll makes a variable of each key. Field is the part of the spec that asks for that.
func (r *resolver) importAll(field string, use Use, prefix string) {
	found := r.find(use)
	if found == nil {
		return
	}
	if r.inheriting {
		field = "runtime.container." + field
	}
	for use.Key = range found.texts() {
		if _, binary := found.binary[use.Key]; binary {
			r.Skipped = append(r.Skipped, fmt.Sprintf("%s (key %q of %v is binary)", field, use.Key, use.Source))
		} else if r.reserved(prefix + use.Key) {
			r.Skipped = append(r.Skipped, fmt.Sprintf("%s (%s, from %v, is a reserved name)", field, prefix+use.Key, use.Source))
		} else {
			r.variables[prefix+use.Key] = variable{found.texts()[use.Key], use, r.inheriting}
		}
	}
}

func (r *resolver) define(v corev1.EnvVar) {
	use, refers := keyUse(r.namespace, v)
	if !refers {
		r.variables[v.Name] = variable{value: v.Value}
		return
	}
	found := r.find(use)
	if found == nil {
		return
	}
	value, present := found.texts()[use.Key]
	if _, binary := found.binary[use.Key]; binary {
		r.fail(types.ReasonInvalidVariable, "variable %s cannot be set: key %q of %v is binary; deliver it as a file, with --configmap",
			v.Name, use.Key, use.Source)
	} else if present {
		r.variables[v.Name] = variable{value, use, r.inheriting}
	} else if !use.Optional {
		r.fail(types.ReasonKeyNotFound, "%v has no key %q, which variable %s is taken from; add it with: %s",
			use.Source, use.Key, v.Name, use.command("update", use.Key))
	}
}

// settleVariables checks and publishes the variables that have won.
func (r *resolver) settleVariables() {
	if len(r.variables) == 0 {
		return
	}
	r.Variables = map[string]string{}
	total := 0
	for _, name := range slices.Sorted(maps.Keys(r.variables)) {
		v := r.variables[name]
		size := len(name) + len("=") + len(v.value) + len("\x00")
		if fault := faultOf(v.value, size); fault != "" {
			r.fail(types.ReasonInvalidVariable, "variable %s cannot be set: %s %s; deliver it as a file, with --secret or --configmap", name, v.origin(), fault)
			continue
		}
		r.Variables[name], total = v.value, total+size
		if v.from.Secret {
			r.Sensitive = append(r.Sensitive, v.value)
		}
		if v.from == (Use{}) {
			r.References = append(r.References, corev1.EnvVar{Name: name, Value: v.value})
		} else if !v.inherited {
			r.References = append(r.References, corev1.EnvVar{Name: name, ValueFrom: v.from.selector()})
		}
	}
	if total > maxVariables {
		r.fail(types.ReasonInvalidVariable, "the variables take %d KiB together, and may take %d, a fixed limit; deliver the large ones as files, with --secret or --configmap",
			total>>10, maxVariables>>10)
	}
}

func faultOf(value string, size int) string {
	switch {
	case strings.Contains(value, "\x00"):
		return "has a NUL byte"
	case !utf8.ValidString(value):
		return "is not UTF-8 text"
	case size > maxVariable:
		return fmt.Sprintf("is too long, since a variable with its name may take %d KiB, a fixed limit; deliver it as a file", maxVariable>>10)
	}
	return ""
}

func (v variable) origin() string {
	if v.from == (Use{}) {
		return "its value"
	}
	return fmt.Sprintf("key %q of %v", v.from.Key, v.from.Source)
}
