package poolmgr

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"example.com/fission-bundle/internal/configure"
	"example.com/fission-bundle/internal/resolver"
	"example.com/fission-bundle/types"
)

const (
	// revisionRecipe begins a revision, and is the version of how that is worked out.
	revisionRecipe = "r1-"
	// versionMark comes before the name of a version in the revisions of its instances.
	versionMark = "@"
)

// revisionOf is a digest of all that an instance runs. A change that leaves it the same restarts
// nothing. It begins with the mark of the key, so even an adopted instance tells which one it was started under.
func revisionOf(p *plan, version *resolver.Version) string {
	spec, content := &p.object.Spec, ""
	if !p.isImage() {
		content = p.code.digest
	}
	revision := revisionRecipe + p.configuration.KeyMark +
		configured(digest(p.poolDigest(), content, spec.Package.FunctionName, spec.OnceOnly), p.configuration)[:10]
	if version != nil {
		revision += versionMark + version.Name
	}
	return revision
}

// runtimeDigest covers what makes one warm runtime as good as another.
func runtimeDigest(env *types.Environment, configuration configure.Configuration) string {
	spec := &env.Spec
	return configured(digest(env.UID, spec.Version, spec.Runtime, spec.Resources, spec.KeepArchive, spec.ImagePullSecret, spec.GracePeriod()), configuration)
}

// runtimePart is the part of an environment's spec that runtimeDigest covers.
func runtimePart(env *types.Environment) *types.EnvironmentSpec {
	spec := &env.Spec
	return &types.EnvironmentSpec{
		Version: spec.Version, Runtime: spec.Runtime, Resources: spec.Resources, KeepArchive: spec.KeepArchive,
		ImagePullSecret: spec.ImagePullSecret, TerminationGracePeriod: spec.TerminationGracePeriod,
	}
}

// tailoredDigest is runtimeDigest for a function whose runtimes are started for it alone, but for
// its configuration.
func tailoredDigest(p *plan) string {
	spec := &p.object.Spec
	if p.isImage() {
		return digest(p.object.UID, spec.Resources, spec.PodSpec)
	}
	return digest(p.object.UID, spec.Resources, spec.PodSpec, p.environment.digest)
}

// configured adds files and variables to a digest, and the key, from which the tokens of functions and fetchers derive.
func configured(base string, configuration configure.Configuration) string {
	return digest(base, configuration.Digest, configuration.KeyMark)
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
