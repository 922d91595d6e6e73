package function

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"

	"example.com/fission-bundle/cmd/fission/internal/archive"
	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/route"
	"example.com/fission-bundle/types"
)

func describe(ctx context.Context, call *command.Call) error {
	fn, err := resource.Of[*types.Function](call).Get(ctx, call.Name())
	if err != nil {
		return err
	}
	fields := resource.MetadataFields(fn)
	// People describe a function when something is wrong, so a part that cannot be read hides no other.
	addFetched := func(label string, fetch func(context.Context, *command.Call, *types.Function) (string, error)) {
		text, err := fetch(ctx, call, fn)
		if err != nil {
			text = "unknown: " + err.Error()
		}
		fields.Add(label, cmp.Or(text, "none"))
	}
	addServing(&fields, fn)
	if isContainer(fn) {
		addContainer(&fields, container(fn))
	} else {
		fields.Add("Environment", fn.Spec.Environment.Name)
		addFetched("Package", describePackage)
	}
	addSpec(&fields, &fn.Spec)
	addFetched("Aliases", describeAliases)
	addFetched("Routes", describeRoutes)
	addFetched("Instances", describeInstances)
	fields.Add("Conditions", cmp.Or(resource.Conditions(fn), "none"))
	_, err = fmt.Fprint(call.Out, fields)
	return err
}

func addContainer(fields *output.Fields, serving *corev1.Container) {
	quoted := func(word string) string {
		if word == "" || strings.ContainsFunc(word, unicode.IsSpace) {
			return strconv.Quote(word)
		}
		return word
	}
	fields.Add("Image", serving.Image)
	fields.Add("Command", output.Join(serving.Command, " ", quoted))
	fields.Add("Arguments", output.Join(serving.Args, " ", quoted))
	if len(serving.Ports) > 0 {
		fields.Add("Port", serving.Ports[0].ContainerPort)
	}
}

func addSpec(fields *output.Fields, spec *types.FunctionSpec) {
	fields.Add("Entry point", spec.Package.FunctionName)
	fields.Add("Executor", spec.Executor())
	scale := fmt.Sprintf("%d to %d instances, requests at once in each: %d", spec.MinInstances(), spec.MaxInstances(), spec.SlotsPerInstance())
	if spec.OnceOnly {
		scale += ", each used once"
	}
	if spec.RetainPods > 0 {
		scale += fmt.Sprintf(", %d spared when idle", spec.RetainPods)
	}
	fields.Add("Scale", scale)
	fields.Add("Timeouts", fmt.Sprintf("%.0fs to reply, %.0fs to load, %.0fs idle",
		spec.Timeout().Seconds(), spec.LoadTimeout().Seconds(), spec.IdleLifetime().Seconds()))
	fields.Add("Requests", quantities(spec.Resources.Requests))
	fields.Add("Limits", quantities(spec.Resources.Limits))
	fields.Add("Secrets", mountNames(spec.Secrets))
	fields.Add("Config maps", mountNames(spec.ConfigMaps))
	// Names only: descriptions get pasted into bug reports.
	fields.Add("Variables", output.Join(spec.Env, ",", func(variable corev1.EnvVar) string { return variable.Name }))
	fields.Add("Variables from", output.Join(spec.EnvFrom, ",", func(from corev1.EnvFromSource) string {
		if from.SecretRef != nil {
			return "secret/" + from.SecretRef.Name
		}
		return "configmap/" + cmp.Or(from.ConfigMapRef, &corev1.ConfigMapEnvSource{}).Name
	}))
}

func quantities(list corev1.ResourceList) string {
	pairs := map[string]string{}
	for name, quantity := range list {
		pairs[string(name)] = quantity.String()
	}
	return output.Pairs(pairs)
}

func describePackage(ctx context.Context, call *command.Call, fn *types.Function) (string, error) {
	pkg, err := resource.Of[*types.Package](call).Get(ctx, fn.Spec.Package.PackageRef.Name)
	if err != nil {
		return "", err
	}
	deployment := cmp.Or(archive.Describe(pkg.Spec.Deployment), "nothing to run")
	if pkg.Spec.Source.Empty() {
		return fmt.Sprintf("%s (%s)", pkg.Name, deployment), nil
	}
	return fmt.Sprintf("%s (%s; source: %s; build: %s)", pkg.Name, deployment, archive.Describe(pkg.Spec.Source), pkg.Status.BuildStatus), nil
}

func describeRoutes(ctx context.Context, call *command.Call, fn *types.Function) (string, error) {
	routes, err := resource.Targeting[*types.HTTPTrigger](ctx, call, fn.Name)
	if err != nil {
		return "", err
	}
	info, err := call.Platform.Info(ctx)
	return output.Join(routes, "\n", func(trigger *types.HTTPTrigger) string {
		return fmt.Sprintf("%s (%s)", route.Describe(trigger, info.RouterURL), trigger.Name)
	}), err
}

func describeInstances(ctx context.Context, call *command.Call, _ *types.Function) (string, error) {
	instances, err := call.Platform.Instances(ctx, instanceFilter(call))
	if err != nil || len(instances) == 0 {
		return "", err
	}
	var table strings.Builder
	err = resource.InstanceTable(&table, instances, false)
	return table.String(), err
}
