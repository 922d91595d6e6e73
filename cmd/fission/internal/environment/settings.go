package environment

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/setting"
	"example.com/fission-bundle/types"
)

type settings = setting.Table[*types.Environment]

const imageUsage = "the runtime's `IMAGE`: node, python, go, binary, static, or Fission's image of one of them"

func createSettings() settings {
	return slices.Concat(settings{
		setting.Positive("version", "the `VERSION` of the runtime protocol, 1 to 3", func(e *types.Environment, n int) {
			e.Spec.Version = n
		}).Default("3"),
	}, commonSettings())
}

func updateSettings() settings {
	return slices.Concat(settings{
		setting.Text("image", imageUsage, func(e *types.Environment, image string) { e.Spec.Runtime.Image = image }),
	}, commonSettings().ForUpdate())
}

func commonSettings() settings {
	return slices.Concat(settings{
		setting.Count("poolsize", "keep `N` instances warm", func(e *types.Environment, n int) { e.Spec.Poolsize = n }).Default("3"),
		setting.Repeated("runtime-env", "set a variable of the runtime, as `KEY=VALUE`; KEY- removes it", func(e *types.Environment, pairs []string) error {
			return mergeVariables(&e.Spec.Runtime.Container, pairs)
		}),
		setting.Count("graceperiod period", "give an instance this many `SECONDS` to exit", func(e *types.Environment, n int) {
			e.Spec.TerminationGracePeriod = new(int64(n))
		}).Default("90"),
		setting.Switch("keeparchive", "hand zips to the runtime unopened", func(e *types.Environment, on bool) { e.Spec.KeepArchive = on }),
		setting.Text("builder", "the builder's `IMAGE`: node, python, go, binary, or Fission's image of one of them; empty for no builder", setBuilder),
		setting.Text("buildcmd", "the builder's `COMMAND`, if it is not build", func(e *types.Environment, text string) { e.Spec.Builder.Command = text }),
		setting.Repeated("builder-env", "set a variable of the builder, as `KEY=VALUE`; KEY- removes it", func(e *types.Environment, pairs []string) error {
			return mergeVariables(&e.Spec.Builder.Container, pairs)
		}),
		setting.Switch("externalnetwork", "let instances out of an Istio mesh", func(e *types.Environment, on bool) {
			e.Spec.AllowAccessToExternalNetwork = on
		}),
		setting.Text("imagepullsecret", "the `SECRET` to pull images with", func(e *types.Environment, name string) { e.Spec.ImagePullSecret = name }),
	}, setting.Resources(limits), setting.Metadata[*types.Environment]())
}

func configure(call *command.Call, table settings, env *types.Environment) error {
	if err := table.Apply(call, env); err != nil {
		return err
	}
	if call.Flags.IsSet("poolsize") && env.Spec.Version < 3 {
		call.Warnf("--poolsize counts only at version 3; an environment of version %d always keeps %d instances warm",
			env.Spec.Version, env.Spec.WarmInstances())
	}
	settleBuilder(call, env)
	return nil
}

func mergeVariables(container **corev1.Container, pairs []string) error {
	merged := setting.Ensure(container)
	err := setting.MergeVariables(&merged.Env, pairs)
	if len(merged.Env) == 0 {
		merged.Env = nil
	}
	if reflect.ValueOf(*merged).IsZero() {
		*container = nil
	}
	return err
}

func limits(env *types.Environment) *corev1.ResourceRequirements { return &env.Spec.Resources }
