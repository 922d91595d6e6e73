package function

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/setting"
	"example.com/fission-bundle/types"
)

// A container function runs an image of the user's that serves HTTP. It has no environment or package.

func containerSettings() settings {
	return slices.Concat(settings{
		setting.Parsed("image", "the `IMAGE` to run, which serves HTTP", func(f *types.Function, name string) error {
			if name == "" {
				return errors.New("the name is empty")
			}
			container(f).Image = name
			return nil
		}),
		setting.Parsed("port", "the `PORT` that the image listens on", setPort).Default("8888"),
		setting.Parsed("command", "replace the image's entrypoint with these `WORDS`, or a JSON array", func(f *types.Function, text string) (err error) {
			container(f).Command, err = words(text)
			return err
		}),
		setting.Parsed("args", "replace the image's arguments with these `WORDS`, or a JSON array", func(f *types.Function, text string) (err error) {
			container(f).Args, err = words(text)
			return err
		}),
		setting.Count("graceperiod period", "allow a pod this many `SECONDS` to stop", func(f *types.Function, n int) {
			f.Spec.PodSpec.TerminationGracePeriodSeconds = new(int64(n))
		}).Default("360"),
		setting.Text("imagepullsecret", "the `SECRET` for pulling the image", func(f *types.Function, name string) {
			f.Spec.PodSpec.ImagePullSecrets = nil
			if name != "" {
				f.Spec.PodSpec.ImagePullSecrets = []corev1.LocalObjectReference{{Name: name}}
			}
		}),
	}, timeoutSettings(), boundSettings(), settings{requestsPerPodSetting()},
		configurationSettings(), setting.Resources(limits), setting.Metadata[*types.Function]())
}

func isContainer(fn *types.Function) bool { return fn.Spec.Executor() == types.ExecutorContainer }

// container returns the one that serves the function, which is the first. One that is missing is
// added, so that a function which was stored without it can be shown and repaired.
func container(fn *types.Function) *corev1.Container {
	pod := setting.Ensure(&fn.Spec.PodSpec)
	if len(pod.Containers) == 0 {
		pod.Containers = []corev1.Container{{Name: fn.Name}}
	}
	return &pod.Containers[0]
}

// image is empty for a function that runs in an environment.
func image(fn *types.Function) string {
	if !isContainer(fn) {
		return ""
	}
	return container(fn).Image
}

func setPort(fn *types.Function, text string) error {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return fmt.Errorf("%q is not a port, from 1 to %d", text, math.MaxUint16)
	}
	serving := container(fn)
	if len(serving.Ports) == 0 {
		serving.Ports = []corev1.ContainerPort{{Name: "http-env"}} // Fission's name for it.
	}
	serving.Ports[0].ContainerPort = int32(port)
	return nil
}

// words splits text at spaces. A JSON array, as in a Dockerfile, lets a word hold them.
func words(text string) (list []string, err error) {
	if !strings.HasPrefix(strings.Join(strings.Fields(text), ""), `["`) {
		return strings.Fields(text), nil
	}
	if err := json.Unmarshal([]byte(text), &list); err != nil {
		return nil, fmt.Errorf("%s is not a JSON array of strings: %w", text, err)
	}
	return list, nil
}

func newContainerFunction(meta metav1.ObjectMeta) *types.Function {
	fn := &types.Function{ObjectMeta: meta}
	fn.Spec.InvokeStrategy = types.InvokeStrategy{
		StrategyType:      "execution",
		ExecutionStrategy: types.ExecutionStrategy{ExecutorType: types.ExecutorContainer, MinScale: 1, MaxScale: 1},
	}
	return fn
}

func runContainer(ctx context.Context, call *command.Call) error {
	if !call.Flags.IsSet("image") {
		return command.Usagef("a container function needs --image")
	}
	fn := newContainerFunction(call.Meta(call.Name()))
	if err := configure(call, containerSettings(), fn); err != nil {
		return err
	}
	return resource.Write(ctx, call, func(changes *resource.Changes) error {
		_, err := resource.Create(ctx, changes, fn)
		return err
	})
}

func updateContainer(ctx context.Context, call *command.Call) error {
	settings := containerSettings().ForUpdate()
	if err := resource.RequireChange(call, settings.Flags()); err != nil {
		return err
	}
	return resource.Write(ctx, call, func(changes *resource.Changes) error {
		_, err := resource.Update(ctx, changes, call.Name(), func(fn *types.Function) error {
			if !isContainer(fn) {
				return fmt.Errorf("function %q runs a package, not an image of its own; change it with 'fission fn update'", fn.Name)
			}
			container(fn) // The settings of the pod need one.
			return configure(call, settings, fn)
		})
		return err
	})
}

// refuseCodeFlags keeps fn update from giving a container function what it would not use.
func refuseCodeFlags(call *command.Call, fn *types.Function) error {
	flags := slices.Concat(packageFlags(), settings{entryPointSetting(), executorSetting()}.Flags())
	if i := slices.IndexFunc(flags, func(flag cli.Flag) bool { return call.Gives(flag) }); i >= 0 {
		return fmt.Errorf("--%s does not apply to function %q, which runs an image; change that with 'fission fn update-container', "+
			"or delete the function and create it again", flags[i].Names()[0], fn.Name)
	}
	return nil
}
