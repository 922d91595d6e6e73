package configure

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

// Configuration is what an instance is given beside its code. Nothing in it may be altered.
type Configuration struct {
	// Problem is why it is incomplete, or nil. It names all that is missing.
	Problem *mirror.Problem
	// Secrets and Configs are the contents of files, by their paths below those two roots.
	Secrets, Configs map[string][]byte
	Variables        map[string]string
	// References are the function's own variables as a pod can have them: one by one, and with no
	// value of a secret or a config map.
	References []corev1.EnvVar
	// Skipped describes the keys that were to become variables and cannot, each after its field of the spec.
	Skipped []string
	// Sensitive are the values that came from secrets.
	Sensitive []string
	// Digest is a keyed hash of the files and variables. It is empty if there are none.
	Digest string
	// KeyMark is six hexadecimal digits that tell the key of that hash from the one before.
	KeyMark string
}

// resolver builds a configuration.
type resolver struct {
	*Catalogue
	Configuration
	namespace string
	variables map[string]variable
	// mounted has the digest of each source that is delivered whole, by its place.
	mounted  map[string][]byte
	problems []mirror.Problem
	// inheriting is set while the environment's variables are read.
	inheriting bool
}

// Function returns a function's configuration. Env is nil if it has no environment.
func (c *Catalogue) Function(fn *types.Function, env *types.Environment) Configuration {
	r := c.newResolver(fn.Namespace)
	spec := &fn.Spec
	if spec.Executor() == types.ExecutorContainer { // As in Fission, an image gets these as variables.
		for _, mount := range spec.ConfigMaps {
			r.importAll("configmaps", Use{Source: Source{false, r.namespace, mount.Name}}, "")
		}
		for _, mount := range spec.Secrets {
			r.importAll("secrets", Use{Source: Source{true, r.namespace, mount.Name}}, "")
		}
	} else {
		r.inherit(env)
		r.Skipped = nil // Those are the environment's to report.
		r.Secrets, r.Configs = r.mount(spec.Secrets, true), r.mount(spec.ConfigMaps, false)
	}
	r.importEach(spec.EnvFrom)
	r.yieldTo(spec.PodSpec, fn.Name, spec.Environment.Name)
	for _, own := range spec.Env {
		r.define(own)
	}
	return r.finish()
}

// Environment returns the part of its functions' configuration that an environment decides.
func (c *Catalogue) Environment(env *types.Environment) Configuration {
	r := c.newResolver(env.Namespace)
	r.inherit(env)
	return r.finish()
}

// Builder returns the variables that an environment's builder takes from sources. Only a kubelet acts on
// a podspec, but the sources in that must exist too, and count towards the digest and what is sensitive.
func (c *Catalogue) Builder(env *types.Environment) Configuration {
	r := c.newResolver(env.Namespace)
	for _, use := range podSpecUses(env.Namespace, env.Spec.Builder.PodSpec) {
		if found := r.find(use); found != nil {
			r.account(use.String(), found, use.Secret)
		}
	}
	if container := env.Spec.Builder.Container; container != nil {
		r.inheritFrom(container)
	}
	return r.finish()
}

func (c *Catalogue) newResolver(namespace string) *resolver {
	return &resolver{Catalogue: c, namespace: namespace, variables: map[string]variable{}, mounted: map[string][]byte{}}
}

// find returns nil for a source that does not exist.
func (r *resolver) find(use Use) *content {
	found := r.sources[use.Source]
	if found == nil && !use.Optional {
		reason := types.ReasonConfigMapNotFound
		if use.Secret {
			reason = types.ReasonSecretNotFound
		}
		if absent := fmt.Sprintf("%v does not exist in namespace %q", use.Source, use.Namespace); !r.complains(absent) {
			r.fail(reason, "%s; create it with: %s", absent, use.command("create", cmp.Or(use.Key, "KEY")))
		}
	}
	return found
}

func (r *resolver) mount(mounts []types.MountReference, secret bool) map[string][]byte {
	if len(mounts) == 0 {
		return nil
	}
	files := map[string][]byte{}
	for _, mount := range mounts {
		found := r.find(Use{Source: Source{secret, r.namespace, mount.Name}})
		if found == nil {
			continue
		}
		dir := path.Clean(cmp.Or(mount.MountPath, path.Join(r.namespace, mount.Name)))
		r.account(fmt.Sprint(secret, " ", dir), found, secret)
		for key, value := range found.values() {
			files[path.Join(dir, key)] = value
		}
	}
	return files
}

// account is for a source that is delivered whole, to a place.
func (r *resolver) account(place string, found *content, secret bool) {
	if r.mounted[place] = found.digest(); secret {
		r.Sensitive = slices.AppendSeq(r.Sensitive, maps.Values(found.texts()))
	}
}

func (r *resolver) fail(reason, format string, args ...any) {
	r.problems = append(r.problems, mirror.Problem{Reason: reason, Message: fmt.Sprintf(format, args...)})
}

func (r *resolver) complains(beginning string) bool {
	return slices.ContainsFunc(r.problems, func(p mirror.Problem) bool { return strings.HasPrefix(p.Message, beginning) })
}

func (r *resolver) finish() Configuration {
	r.settleVariables()
	r.KeyMark = r.keyMark
	if len(r.problems) > 0 {
		r.Problem = &r.problems[0]
		for _, further := range r.problems[1:min(len(r.problems), 10)] {
			r.Problem.Message += "\n" + further.Message
		}
	}
	if len(r.mounted)+len(r.Variables) > 0 {
		mac := hmac.New(sha256.New, []byte(r.key))
		_ = json.NewEncoder(mac).Encode([]any{"configuration", r.namespace, r.mounted, r.Variables}) // Maps of text always encode, in order.
		r.Digest = hex.EncodeToString(mac.Sum(nil))
	}
	return r.Configuration
}
