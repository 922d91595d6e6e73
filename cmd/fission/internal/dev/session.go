package dev

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/configuration"
	"example.com/fission-bundle/cmd/fission/internal/filewatch"
	"example.com/fission-bundle/cmd/fission/internal/logs"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/project"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/types"
)

// glanceInterval is how often the platform is looked at, and a deployment tried again while it is away.
const glanceInterval = time.Second

// A session is one run of the command.
type session struct {
	*command.Call
	project *project.Project
	run     *runDir
	// private says that nothing else uses the platform.
	private    bool
	hasWritten bool
	objects
	log echo

	// These belong to the one deployment that runs at a time.
	installed installation
	hasServed bool
}

// A save is the user's files at one time, or why they cannot be deployed.
type save struct {
	project.Snapshot
	variables map[string][]byte
	err       error
}

func (s *session) read(ctx context.Context) (now save) {
	if now.Snapshot, now.err = s.project.Read(ctx); now.err == nil && s.Flags.IsSet("env-file") {
		now.variables, now.err = configuration.ReadEnvFile(s.Flags.String("env-file"))
	}
	return now
}

// serve returns nil when a signal ends it.
func (s *session) serve(ctx context.Context, watcher *filewatch.Watcher, first save) error {
	var tasks sync.WaitGroup
	defer tasks.Wait()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	router, err := s.announce(ctx)
	if err != nil {
		return err
	}
	s.log.out = s.Out
	tasks.Go(func() {
		if err := logs.Tail(ctx, s.Call, s.function, &s.log); err != nil {
			end(failuref("cannot show the function's log: %w", err))
		}
	})
	tasks.Go(func() { end(s.supervise(ctx, router)) })
	if err := s.deployEachSave(ctx, watcher, first); ctx.Err() == nil {
		return err
	}
	if cause, failed := errors.AsType[failure](context.Cause(ctx)); failed {
		return cause.error
	}
	return nil
}

// announce prints the function's URL, and returns the router's if that is known.
func (s *session) announce(ctx context.Context) (router string, err error) {
	info, err := s.Platform.Info(ctx)
	if err != nil {
		return "", err
	}
	base := info.RouterURL
	if base == "" {
		if base, err = s.openGateway(ctx); err != nil {
			return "", err
		}
	} else if s.Flags.IsSet("port") && !s.private {
		s.Warnf("--port has no effect, since the running platform has its own; for another, add --private")
	}
	s.sayf("Serving %s (%s) at %s", s.project.Path, s.project.Runtime, s.url(base))
	s.Hintf("Each save is deployed. Ctrl-C stops, and removes it all.")
	return info.RouterURL, nil
}

func (s *session) url(base string) string {
	url := strings.TrimRight(base, "/") + pathOf(s.route)
	if s.project.Runtime == "static" && s.route.Spec.Prefix != "" {
		return strings.TrimRight(url, "/") + "/"
	}
	return url
}

// supervise tells when the platform goes and comes. It returns why the session cannot go on.
func (s *session) supervise(ctx context.Context, router string) error {
	for away := false; pause(ctx, glanceInterval); {
		glance, cancel := context.WithTimeout(ctx, writeTimeout)
		fn, err := resource.Of[*types.Function](s.Call).Get(glance, s.function.Name)
		info, infoErr := s.Platform.Info(glance)
		cancel()
		switch {
		case ctx.Err() != nil:
		case apierrors.IsNotFound(err), err == nil && fn.UID != s.function.UID:
			return failuref("function %q has been deleted from the platform; to deploy it again, run this command again", s.function.Name)
		case apierrors.IsUnauthorized(err):
			return failuref("the platform has another token now; run this command again")
		case err != nil || infoErr != nil:
			if !away {
				s.sayf("The platform does not answer. Saves are deployed when it is back.")
			}
			away = true
		case info.RouterURL != router && info.RouterURL != "":
			away, router = false, info.RouterURL
			s.sayf("The platform is back. Serving at %s", s.url(router))
		case away:
			away = false
			s.sayf("The platform is back.")
		}
	}
	return nil
}

// deployEachSave abandons a deployment as soon as there is a newer save.
func (s *session) deployEachSave(ctx context.Context, watcher *filewatch.Watcher, latest save) error {
	for {
		attempt, abandon := context.WithCancel(ctx)
		failed, over := make(chan struct{}), make(chan struct{})
		go func(current save) {
			defer close(over)
			if err := s.insist(attempt, current); err != nil && attempt.Err() == nil {
				close(failed)
				s.report(attempt, err)
			}
		}(latest)
		var err error
		latest, err = s.nextSave(ctx, watcher, latest, failed)
		abandon()
		<-over
		if err != nil {
			return err
		}
	}
}

// nextSave passes over saves that change nothing, unless the last has failed: that may have been the network's fault.
func (s *session) nextSave(ctx context.Context, watcher *filewatch.Watcher, last save, failed <-chan struct{}) (save, error) {
	for {
		if err := watcher.Next(ctx); err != nil {
			return last, err
		}
		now := s.read(ctx)
		select {
		case <-failed:
			return now, ctx.Err()
		default:
			if !reflect.DeepEqual(now, last) {
				return now, ctx.Err()
			}
		}
	}
}

// insist deploys a save, and keeps trying while the fault is the platform's.
func (s *session) insist(ctx context.Context, current save) error {
	if current.err != nil {
		return current.err
	}
	s.log.forget()
	for said := false; ; said = true {
		began := time.Now()
		switch err := s.deploy(ctx, current); {
		case err == nil:
			s.hasServed = true
			s.sayf("%s Deployed in %v", clock(), time.Since(began).Round(time.Millisecond))
			return nil
		case ctx.Err() != nil, isFinal(err):
			return err
		case !said:
			fmt.Fprintln(s.Err, clock(), "Not deployed yet, and trying again:", output.Printable(err.Error()))
		}
		if !pause(ctx, glanceInterval) {
			return ctx.Err()
		}
	}
}

// rejection is the platform's verdict on a save.
type rejection struct{ error }

// isFinal reports whether only another save can help.
func isFinal(err error) bool {
	return errors.As(err, new(rejection)) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) ||
		apierrors.IsForbidden(err) || apierrors.IsRequestEntityTooLargeError(err)
}

// pause reports whether the context has outlasted it.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}
