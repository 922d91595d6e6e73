package dev

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/cmd/fission/internal/archive"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/packages"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/internal/buildstate"
	"example.com/fission-bundle/types"
)

// holdUpDelay is how long a build may be pending, or code may load, before that is worth a word.
const holdUpDelay = 3 * time.Second

// An installation is a project's dependencies. They have a package of their own, so a save of the code
// neither installs them again nor interrupts their build.
type installation struct {
	pkg string
	// built is the zip that the builder has made of lists.
	lists, built []byte
}

// install returns a zip of the dependencies that the zipped files list.
func (s *session) install(ctx context.Context, lists []byte) ([]byte, error) {
	if bytes.Equal(lists, s.installed.lists) {
		return s.installed.built, nil
	}
	if s.installed.pkg == "" {
		s.installed.pkg = packages.UniqueName(s.function.Name)
	}
	source, err := s.store(ctx, lists)
	if err != nil {
		return nil, err
	}
	pkg, err := put(ctx, s, s.blankPackage(s.installed.pkg), func(pkg *types.Package) { pkg.Spec.Source = source })
	if err != nil {
		return nil, err
	}
	if pkg, err = s.build(ctx, pkg, "Installing dependencies"); err != nil {
		return nil, err
	}
	var built bytes.Buffer
	quiet := *s.Call
	quiet.Terminal = false // A download's progress bar would only puzzle.
	if err := archive.StoreOf(&quiet).Copy(ctx, &built, pkg.Spec.Deployment); err != nil {
		return nil, err
	}
	s.installed.lists, s.installed.built = lists, built.Bytes()
	return built.Bytes(), nil
}

// build sees to it that a package's source is built, and shows the log.
func (s *session) build(ctx context.Context, written *types.Package, activity string) (*types.Package, error) {
	stored := resource.Of[*types.Package](s.Call)
	env, err := resource.Of[*types.Environment](s.Call).Get(ctx, written.Spec.Environment.Name)
	if err != nil {
		return nil, err
	}
	if err := buildstate.Obstacle(written, env); err != nil {
		return nil, rejection{err}
	}
	s.sayf("%s %s", clock(), activity)
	var log buildLog
	for began, asked, told := time.Now(), false, false; ; {
		pkg, err := stored.Get(ctx, written.Name)
		if err != nil {
			return nil, err
		}
		pkg = buildstate.Current(pkg)
		state, verdict := pkg.Status.BuildStatus, buildstate.Condition(pkg).Message
		// A source that had failed before it was written this time gets another try.
		if !asked && (state == types.BuildNone || state == types.BuildFailed && buildstate.Current(written).Status.BuildStatus == state) {
			buildstate.Request(pkg)
			_, err := stored.UpdateStatus(ctx, pkg)
			if asked = err == nil; !asked && !apierrors.IsConflict(err) {
				return nil, err
			}
			continue
		}
		fmt.Fprint(s.Out, output.Printable(log.news(pkg)))
		switch {
		case state == types.BuildSucceeded:
			return pkg, nil
		case state == types.BuildFailed:
			return nil, rejection{errors.New(verdict)}
		case state != types.BuildRunning && !told && time.Since(began) > holdUpDelay:
			told = true
			s.sayf("The build waits: %s", verdict)
		}
		if !pause(ctx, pollPause(began)) {
			return nil, ctx.Err()
		}
	}
}

// buildLog remembers how much of which build's log has been shown.
type buildLog struct {
	run   string
	shown int64
}

// news returns whole lines, since the function's own come between them.
func (l *buildLog) news(pkg *types.Package) string {
	if run := pkg.Status.Build.ID; run != "" && run != l.run {
		l.run, l.shown = run, 0
	}
	tail, cut := buildstate.Log(pkg)
	gap := ""
	if cut > l.shown {
		gap, l.shown = buildstate.CutLine(cut-l.shown), cut
	}
	news := tail[min(l.shown-cut, int64(len(tail))):]
	if buildstate.Unfinished(pkg) {
		news = news[:strings.LastIndex(news, "\n")+1]
	} else if news != "" && !strings.HasSuffix(news, "\n") {
		news += "\n"
	}
	l.shown += int64(len(news))
	return gap + news
}
