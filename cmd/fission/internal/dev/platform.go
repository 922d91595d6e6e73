package dev

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/cmd/fission/internal/server"
	"example.com/fission-bundle/internal/wire"
)

// usualPort is that of a bundle's router.
const usualPort = 8888

// connect chooses the platform, and returns it if it is a private one. Only a flag leads away from this
// machine: a variable or a kube context may have been set long ago, for a platform in production.
func (s *session) connect(ctx context.Context, end context.CancelCauseFunc) (*privatePlatform, error) {
	if s.Flags.IsSet("server") || s.Flags.IsSet("kube-context") {
		getenv := s.Getenv
		s.Getenv = func(name string) string {
			if name == "FISSION_URL" { // It would outrank --kube-context.
				return ""
			}
			return getenv(name)
		}
		err := s.Connect(ctx)
		if err == nil {
			s.sayf("Using %s (from %s), namespace %s", s.Location, s.Origin, s.Namespace)
		}
		return nil, err
	}
	for _, ambient := range [][2]string{{"FISSION_URL", "--server"}, {"FISSION_KUBE_CONTEXT", "--kube-context"}} {
		if s.Getenv(ambient[0]) != "" {
			s.Warnf("%s has no effect on this command; to deploy there, give %s", ambient[0], ambient[1])
		}
	}
	s.Namespace = cmp.Or(s.Flags.String("namespace"), s.Getenv("FISSION_DEFAULT_NAMESPACE"), metav1.NamespaceDefault)
	if !s.Flags.Bool("private") {
		if err := s.joinLocal(ctx); err != nil || s.Server != nil {
			return nil, err
		}
	}
	if s.Flags.IsSet("env") || s.Flags.IsSet("secret") || s.Flags.IsSet("configmap") {
		return nil, fmt.Errorf("--env, --secret and --configmap name what a running platform has, and a private one starts empty; %s",
			"use --runtime and --env-file, or start fission-bundle")
	}
	private, err := startPrivate(ctx, s.run, s.Environ(), s.ports())
	if err != nil {
		return nil, err
	}
	go func() {
		<-private.exited
		end(failure{private.lastWords()})
	}()
	s.Server, s.private = private.Server, true
	s.sayf("Started a private platform. Other commands reach it with FISSION_DATA_DIR=%s", private.dir)
	return private, nil
}

// joinLocal sets the server, if this machine's bundle is running and keeps its functions here.
func (s *session) joinLocal(ctx context.Context) error {
	dir := server.DataDir(s.Getenv)
	local, err := server.Local(dir)
	if local == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	checks, err := local.Platform.Checks(ctx)
	switch {
	case err != nil:
		return fmt.Errorf("the fission-bundle of %s does not answer: %w\nTo do without it, give --private", dir, local.Explain(err))
	case !slices.ContainsFunc(checks, func(check wire.Check) bool { return check.Name == "sandbox" }): // Only processes have one.
		s.Warnf("the fission-bundle of %s does not run functions on this machine; to use it all the same, give --server %s", dir, local.Location)
	default:
		s.Server = local
		s.sayf("Using the running platform at %s, namespace %s", local.Location, s.Namespace)
	}
	return nil
}

// ports lists those to try for a listener of our own. A URL that stays the same from run to run is
// handy, but a bundle that is only stopped needs its port back.
func (s *session) ports() []uint16 {
	switch {
	case s.Flags.IsSet("port"):
		return []uint16{s.Flags.Uint16("port")}
	case server.Used(server.DataDir(s.Getenv)):
		return []uint16{usualPort + 1, 0}
	}
	return []uint16{usualPort, usualPort + 1, 0}
}
