package function

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/setting"
	"example.com/fission-bundle/types"
)

type settings = setting.Table[*types.Function]

func allSettings() settings {
	return slices.Concat(settings{entryPointSetting(), executorSetting().Default("poolmgr")}, timeoutSettings(), boundSettings(), poolSettings(),
		configurationSettings(), setting.Resources(limits), setting.Metadata[*types.Function](), addOnSettings())
}

func entryPointSetting() setting.Setting[*types.Function] {
	return setting.Text("entrypoint entry", "the entry point's `NAME`, such as app.main", func(f *types.Function, name string) {
		f.Spec.Package.FunctionName = name
	})
}

func executorSetting() setting.Setting[*types.Function] {
	return setting.Parsed("executortype", "the executor's `TYPE`: poolmgr, or newdeploy to scale from 1 to 1 by default", setExecutor)
}

func requestsPerPodSetting() setting.Setting[*types.Function] {
	return setting.Positive("requestsperpod rpp", "let an instance take `N` requests at once", func(f *types.Function, n int) {
		f.Spec.RequestsPerPod = n
	})
}

func timeoutSettings() settings {
	return settings{
		setting.Positive("fntimeout ft", "allow this many `SECONDS` for a reply to begin", func(f *types.Function, n int) {
			f.Spec.FunctionTimeout = n
		}).Default("60"),
		setting.Positive("specializationtimeout st", "allow this many `SECONDS` for the code to load", func(f *types.Function, n int) {
			strategy(f).SpecializationTimeout = n
		}).Default("120"),
		setting.Count("idletimeout", "stop an instance after this many idle `SECONDS`", func(f *types.Function, n int) {
			f.Spec.IdleTimeout = &n
		}).Default("120"),
	}
}

func boundSettings() settings {
	return settings{
		setting.Count("minscale", "keep at least `N` instances", func(f *types.Function, n int) { strategy(f).MinScale = n }),
		setting.Count("maxscale", "run at most `N` instances; for poolmgr, 0 leaves that to --concurrency", func(f *types.Function, n int) {
			strategy(f).MaxScale = n
		}),
		setting.Count("targetcpu", "scale to keep processor use at this `PERCENT`", func(f *types.Function, n int) { strategy(f).TargetCPUPercent = n }),
	}
}

func poolSettings() settings {
	return settings{
		setting.Positive("concurrency con", "run at most `N` instances", func(f *types.Function, n int) { f.Spec.Concurrency = n }).Default("500"),
		requestsPerPodSetting().Default("1"),
		setting.Switch("onceonly yolo", "give every request a fresh instance", func(f *types.Function, on bool) { f.Spec.OnceOnly = on }),
		setting.Count("retainpods", "spare `N` idle instances", func(f *types.Function, n int) { f.Spec.RetainPods = n }),
	}
}

func configure(call *command.Call, table settings, fn *types.Function) error {
	executor := fn.Spec.Executor()
	if err := table.Apply(call, fn); err != nil {
		return err
	}
	completeScale(strategy(fn), executor != fn.Spec.Executor(), call.Flags.IsSet("minscale"), call.Flags.IsSet("maxscale"))
	if fn.Spec.OnceOnly && call.Flags.IsSet("requestsperpod") && fn.Spec.RequestsPerPod > 1 {
		call.Warnf("--requestsperpod has no effect on a function with --onceonly")
	}
	return nil
}

// completeScale fills in the bounds that the user left out. The server honours any that is not 0,
// so a function that comes to the pool manager must not bring newdeploy's limit of one instance.
func completeScale(scale *types.ExecutionStrategy, newExecutor, minGiven, maxGiven bool) {
	switch {
	case newExecutor && scale.ExecutorType == types.ExecutorNewDeploy:
		if !minGiven {
			scale.MinScale = max(scale.MinScale, 1)
		}
		if !maxGiven {
			scale.MaxScale = max(scale.MaxScale, 1)
		}
	case newExecutor:
		if !minGiven {
			scale.MinScale = 0
		}
		if !maxGiven {
			scale.MaxScale = 0
		}
	}
	if !maxGiven && scale.MaxScale > 0 {
		scale.MaxScale = max(scale.MaxScale, scale.MinScale)
	}
}

func setExecutor(fn *types.Function, name string) error {
	switch executor := types.ExecutorType(name); executor {
	case types.ExecutorPoolManager, types.ExecutorNewDeploy:
		strategy(fn).ExecutorType = executor
		return nil
	case types.ExecutorContainer:
		return errors.New("a function that runs an image of its own is made with 'fission fn run-container'")
	}
	return fmt.Errorf("%q is neither poolmgr nor newdeploy", name)
}

func strategy(fn *types.Function) *types.ExecutionStrategy {
	return &fn.Spec.InvokeStrategy.ExecutionStrategy
}

func limits(fn *types.Function) *corev1.ResourceRequirements { return &fn.Spec.Resources }
