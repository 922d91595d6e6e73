package environment

import (
	"strings"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/types"
)

func setBuilder(env *types.Environment, image string) {
	builder := &env.Spec.Builder
	builder.Image = image
	if image == "" {
		*builder = types.Builder{}
	} else if builder.Command == "" {
		builder.Command = "build"
	}
}

// settleBuilder gives the Go runtime the builder that it cannot do without, and warns of flags that will build nothing.
func settleBuilder(call *command.Call, env *types.Environment) {
	spec, given := &env.Spec, call.Flags.IsSet
	if given("image") && !given("builder") && spec.Builder.Image == "" && spec.Version > 1 {
		if runner.BuiltIn(spec.Runtime.Image) == "go" {
			setBuilder(env, "go")
		} else if strings.Contains(spec.Runtime.Image, "/go-env") {
			// On a cluster that is Fission's own image, which takes only its own builder's plugins.
			call.Warnf("Go source has to be built, and this environment has no builder; add the one that goes with its image: fission env update --name %s --builder %s",
				env.Name, strings.Replace(spec.Runtime.Image, "/go-env", "/go-builder", 1))
		}
	}
	switch {
	case spec.Builder.Image == "" && (given("buildcmd") || given("builder-env")):
		call.Warnf("--buildcmd and --builder-env have no effect without a builder; add --builder")
	case given("builder") && spec.Builder.Image != "" && spec.Version == 1:
		call.Warnf("an environment of version 1 builds nothing; create one of version 3 to use --builder")
	case given("builder") && runner.BuiltIn(spec.Builder.Image) == "static":
		call.Warnf("there is no static builder; to generate a site, use the builder of its tools, such as --builder node")
	}
}
