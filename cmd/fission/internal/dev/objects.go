package dev

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/cmd/fission/internal/packages"
	"example.com/fission-bundle/cmd/fission/internal/project"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/setting"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/types"
)

const (
	// writeTimeout bounds the writes that are seen through even after Ctrl-C.
	writeTimeout = 15 * time.Second
	mostNames    = 20
	// staticRequestsPerPod lets one instance serve all the files of a page.
	staticRequestsPerPod = 100
)

// objects are what a session makes before it has code to deploy.
type objects struct {
	function *types.Function
	route    *types.HTTPTrigger
	// environment is nil if the user has named one.
	environment *types.Environment
}

// inUse says that someone else has a name or a path.
type inUse struct {
	error
	// byPath is set if it is the path.
	byPath bool
}

func (s *session) firstName() string { return cmp.Or(s.Name(), project.Name(s.project.Path)) }

// draft returns the objects for a function of this name, as the flags describe them.
func (s *session) draft(name string) (o objects, err error) {
	flags, runtime := s.Flags, s.project.Runtime
	meta := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Name: name, Namespace: cmp.Or(s.Namespace, flags.String("namespace"), metav1.NamespaceDefault)}
	}
	environment := flags.String("env")
	if environment == "" {
		// Build caches go by this name, and private platforms share them.
		if environment = strings.TrimRight(fmt.Sprintf("dev-%.59s", name), "-"); s.private {
			environment = "dev-" + runtime
		}
		o.environment = &types.Environment{ObjectMeta: meta(environment)}
		o.environment.Spec = types.EnvironmentSpec{Version: 3, Poolsize: 2, TerminationGracePeriod: new(int64(2))}
		if o.environment.Spec.Runtime.Image = runtime; runtime != "static" {
			o.environment.Spec.Builder = types.Builder{Image: runtime, Command: "build"}
		}
	}

	o.function = &types.Function{ObjectMeta: meta(name)}
	spec, namespace := &o.function.Spec, o.function.Namespace
	spec.Environment = types.EnvironmentReference{Name: environment, Namespace: namespace}
	spec.Package.PackageRef = types.PackageRef{Name: packages.UniqueName(name), Namespace: namespace}
	spec.InvokeStrategy.StrategyType, spec.Versioning = "execution", &types.Versioning{Retain: new(1)}
	if runtime == "static" {
		spec.RequestsPerPod = staticRequestsPerPod
	}
	if err := setting.MergeVariables(&spec.Env, flags.StringSlice("env-var")); err != nil {
		return o, fmt.Errorf("--env-var: %w", err)
	}
	if flags.IsSet("env-file") {
		spec.EnvFrom = []corev1.EnvFromSource{{SecretRef: &corev1.SecretEnvSource{
			LocalObjectReference: corev1.LocalObjectReference{Name: packages.UniqueName(name)},
		}}}
	}
	for flag, into := range map[string]*[]types.MountReference{"secret": &spec.Secrets, "configmap": &spec.ConfigMaps} {
		for _, name := range setting.SplitCommas(flags.StringSlice(flag)) {
			*into = append(*into, types.MountReference{Name: name, Namespace: namespace})
		}
	}
	if err := resource.Validate(o.function); err != nil {
		return o, err
	}

	o.route = &types.HTTPTrigger{ObjectMeta: meta(packages.UniqueName(name))}
	route := &o.route.Spec
	route.FunctionReference = types.FunctionReference{Type: types.ReferenceByName, Name: name}
	if route.Methods = setting.SplitCommas([]string{strings.ToUpper(strings.Join(flags.StringSlice("method"), ","))}); route.Methods == nil {
		route.Methods = everyMethod()
	}
	path := cmp.Or(flags.String("url"), flags.String("prefix"), name)
	if strings.Contains(path, "://") {
		return o, fmt.Errorf("%q is a whole URL; give only its path, such as /hello, and a port with --port", path)
	}
	if path = "/" + strings.TrimPrefix(path, "/"); flags.IsSet("url") {
		route.RelativeURL = path
	} else {
		route.Prefix, route.KeepPrefix = path, flags.Bool("keepprefix")
	}
	if resource.Validate(o.route) != nil {
		return o, fmt.Errorf("the route is not valid: %w", o.route.Validate().ToAggregate())
	}
	return o, nil
}

func everyMethod() []string {
	return []string{"DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT"}
}

// adoptEnvironment takes the runtime from the environment that the user has named, if its image tells.
func (s *session) adoptEnvironment(ctx context.Context) error {
	name := s.Flags.String("env")
	if name == "" {
		return nil
	}
	env, err := resource.Of[*types.Environment](s.Call).Get(ctx, name)
	if apierrors.IsNotFound(err) && runner.BuiltIn(name) != "" {
		return fmt.Errorf("%w; for the built-in runtime, give --runtime %s", err, name)
	} else if err != nil {
		return err
	}
	if !s.Flags.IsSet("runtime") {
		s.project.Runtime = cmp.Or(runner.BuiltIn(env.Spec.Runtime.Image), s.project.Runtime)
	}
	return s.project.Open()
}

// claim creates the objects, under the first name that nobody has, unless the user has chosen one.
func (s *session) claim(ctx context.Context) error {
	if err := s.remove(ctx, s.run.hasEnded); err != nil {
		return fmt.Errorf("cannot look for what earlier runs have left: %w", err)
	}
	base := s.firstName()
	var first error
	for i, name := 1, base; i <= mostNames && ctx.Err() == nil; i++ {
		err := s.claimName(ctx, name)
		taken, isTaken := errors.AsType[inUse](err)
		switch {
		case err == nil && first != nil:
			s.sayf("The name is %s, since %v", name, first)
			return nil
		case !isTaken:
			return err
		case taken.byPath && (s.Flags.IsSet("url") || s.Flags.IsSet("prefix") || s.Flags.IsSet("name")):
			return fmt.Errorf("%w; choose another with --prefix or --url, or give --private", err)
		case s.Flags.IsSet("name"):
			return fmt.Errorf("%w; choose another --name, or give --private", err)
		}
		if err := s.removeOwn(ctx); err != nil {
			return err
		}
		if first, name = cmp.Or(first, err), base+"-dev"; i > 1 {
			name += fmt.Sprint("-", i)
		}
	}
	return cmp.Or(ctx.Err(), fmt.Errorf("%w, and so are the other names that were tried; choose one with --name", first))
}

func (s *session) claimName(ctx context.Context, name string) error {
	o, err := s.draft(name)
	if err != nil {
		return err
	}
	routes, err := client.Of[*types.HTTPTrigger](s.Resources, metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	// The platform lets a path and a prefix coincide, but one would take the other's requests.
	for _, other := range routes.Items {
		if other.Spec.Host == "" && strings.TrimRight(pathOf(other), "/") == strings.TrimRight(pathOf(o.route), "/") &&
			slices.ContainsFunc(other.Spec.AllMethods(), func(method string) bool { return slices.Contains(o.route.Spec.Methods, method) }) {
			return inUse{fmt.Errorf("the path %s is in use by route %q in namespace %q", pathOf(o.route), other.Name, other.Namespace), true}
		}
	}
	if o.environment != nil {
		if _, err := create(ctx, s, o.environment); err != nil {
			return clash(err, "environment", o.environment.Name)
		}
	}
	if o.function, err = create(ctx, s, o.function); err != nil {
		return clash(err, "function", name)
	}
	if _, err := create(ctx, s, o.route); apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return inUse{err, true}
	} else if err != nil {
		return err
	}
	s.objects = o
	return nil
}

func clash(err error, noun, name string) error {
	if apierrors.IsAlreadyExists(err) {
		return inUse{error: fmt.Errorf("%s %q exists already", noun, name)}
	}
	return err
}

func pathOf(route *types.HTTPTrigger) string {
	return cmp.Or(route.Spec.Prefix, route.Spec.RelativeURL)
}

// create is not interrupted, or the object might appear after the clean-up.
func create[T types.Object](ctx context.Context, s *session, object T) (T, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	object.SetLabels(s.run.labels())
	s.hasWritten = true
	return resource.Of[T](s.Call).Create(ctx, object)
}

// removeOwn deletes all that this run has made.
func (s *session) removeOwn(ctx context.Context) error {
	if !s.hasWritten {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	if err := s.remove(ctx, func(run string) bool { return run == s.run.id }); err != nil {
		return fmt.Errorf("cannot remove what this run has made; the next 'fission dev' on that platform will: %w", err)
	}
	if s.route != nil { // It is deleted, so a router that is slow to drop it is no reason to fail.
		_, _ = resource.AwaitLive(ctx, s.Call, kinds.Of[*types.HTTPTrigger](), s.Namespace, s.route.Name)
	}
	return nil
}

// remove deletes the objects of those of this user's runs that are chosen. The platform deletes a function's versions.
func (s *session) remove(ctx context.Context, chosen func(run string) bool) error {
	for _, removeKind := range []func(context.Context, *session, func(string) bool) error{
		removeEach[*types.HTTPTrigger], removeEach[*types.Function], removeEach[*types.Package], removeEach[*corev1.Secret], removeEach[*types.Environment],
	} {
		if err := removeKind(ctx, s, chosen); err != nil {
			return err
		}
	}
	return nil
}

func removeEach[T types.Object](ctx context.Context, s *session, chosen func(run string) bool) error {
	stored := resource.Of[T](s.Call)
	list, err := stored.List(ctx, metav1.ListOptions{LabelSelector: homeLabel + "=" + s.run.homeID})
	if err != nil {
		return err
	}
	for _, object := range list.Items {
		if !chosen(object.GetLabels()[runLabel]) {
			continue
		}
		err := stored.Delete(ctx, object.GetName(), metav1.Preconditions{UID: new(object.GetUID())})
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			return err
		}
	}
	return nil
}
