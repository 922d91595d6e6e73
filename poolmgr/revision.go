package poolmgr

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"example.com/fission-bundle/types"
)

// revisionOf is a digest of all that an instance runs. A change that leaves it the same restarts
// nothing. The prefix is the version of this recipe.
func revisionOf(spec *types.FunctionSpec, runtime, content string) string {
	return "r1-" + digest(runtime, content, spec.Package.FunctionName, spec.OnceOnly)[:16]
}

// runtimeDigest covers what makes one warm runtime as good as another.
func runtimeDigest(env *types.Environment) string {
	return digest(env.UID, env.Spec.Version, env.Spec.Runtime, env.Spec.Resources, env.Spec.KeepArchive)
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
