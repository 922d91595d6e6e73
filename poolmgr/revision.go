package poolmgr

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"example.com/fission-bundle/internal/configure"
	"example.com/fission-bundle/types"
)

// revisionOf is a digest of all that an instance runs. A change that leaves it the same restarts
// nothing. The prefix is the version of this recipe.
func revisionOf(fn *function) string {
	if fn.pool == nil {
		return ""
	}
	spec, content := &fn.object.Spec, ""
	if !fn.isImage() {
		content = fn.code.digest
	}
	return "r1-" + configured(digest(fn.pool.digest, content, spec.Package.FunctionName, spec.OnceOnly), fn.configuration)[:16]
}

// runtimeDigest covers what makes one warm runtime as good as another.
func runtimeDigest(env *types.Environment, configuration configure.Configuration) string {
	spec := &env.Spec
	return configured(digest(env.UID, spec.Version, spec.Runtime, spec.Resources, spec.KeepArchive, spec.ImagePullSecret, spec.GracePeriod()), configuration)
}

// tailoredDigest is runtimeDigest for a function whose runtimes are started for it alone, but for
// its configuration.
func tailoredDigest(fn *function) string {
	spec := &fn.object.Spec
	if fn.isImage() {
		return digest(fn.object.UID, spec.Resources, spec.PodSpec)
	}
	return digest(fn.object.UID, spec.Resources, spec.PodSpec, fn.environment.digest)
}

// configured adds files and variables to a digest, if there are any.
func configured(base string, configuration configure.Configuration) string {
	if configuration.Digest == "" {
		return base
	}
	return digest(base, configuration.Digest)
}

// contentDigest covers the code that a package deploys, and the checksum that it is held to.
func contentDigest(pkg *types.Package) string {
	deployment := pkg.Spec.Deployment
	deployment.Type = ""
	return digest(deployment)
}

func digest(parts ...any) string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(parts) // They were all decoded from JSON.
	return fmt.Sprintf("%x", sum.Sum(nil))
}
