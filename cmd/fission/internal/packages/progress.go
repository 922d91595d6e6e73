package packages

import (
	"fmt"
	"io"
	"strings"
	"time"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/internal/buildstate"
	"example.com/fission-bundle/types"
)

const (
	// holdUpDelay is how long a build may be pending before that is worth a word.
	holdUpDelay = 3 * time.Second
	// patience is how long to wait for an environment or a builder manager, and for news of a running build.
	patience = time.Minute
)

// progress shows a build as its package's states come in.
type progress struct {
	command.Host
	// wanted has the source whose build this is.
	wanted, latest *types.Package
	// since is when there last was news, and said what has been said of the lack of it.
	since time.Time
	said  string

	// run is the build that has had so many bytes of its log shown.
	run     string
	shown   int64
	midLine bool
}

// see takes in a state of the package. If the wait is over, the error is its outcome.
func (p *progress) see(stored *types.Package, now time.Time) (over bool, err error) {
	pkg := buildstate.Current(stored)
	if pkg.UID != p.wanted.UID || !buildstate.SameInputs(pkg, p.wanted) || pkg.Status.BuildStatus == types.BuildNone {
		return true, fmt.Errorf("package %q was given other code before this build had ended; see: fission pkg info %s", pkg.Name, buildstate.Flags(pkg))
	}
	condition := buildstate.Condition(pkg)
	if p.showLog(pkg) || condition.Reason != buildstate.Condition(p.latest).Reason {
		p.since, p.said = now, ""
	}
	switch p.latest = pkg; {
	case pkg.Status.BuildStatus == types.BuildFailed && pkg.Spec.Deployment.Empty():
		return true, fmt.Errorf("package %q could not be built: %s", pkg.Name, condition.Message)
	case pkg.Status.BuildStatus == types.BuildFailed:
		return true, fmt.Errorf("package %q could not be built, and keeps its earlier deployment: %s", pkg.Name, condition.Message)
	case pkg.Status.BuildStatus == types.BuildSucceeded:
		return true, nil
	}
	err = p.glance(now)
	return err != nil, err
}

// showLog prints what is new in the log, and reports whether anything is.
func (p *progress) showLog(pkg *types.Package) bool {
	if run := pkg.Status.Build.ID; run != "" && run != p.run {
		if p.run != "" {
			p.say("The build has been started again.")
		}
		p.run, p.shown = run, 0
	}
	tail, cut := buildstate.Log(pkg)
	if cut > p.shown {
		p.endLine()
		fmt.Fprint(p.Out, buildstate.CutLine(cut-p.shown))
		p.shown = cut
	}
	news := tail[min(p.shown-cut, int64(len(tail))):]
	if news != "" {
		_, _ = io.WriteString(p.Out, news) // The outcome matters more than a reader that has left.
		p.shown, p.midLine = p.shown+int64(len(news)), !strings.HasSuffix(news, "\n")
	}
	return news != ""
}

// glance says why nothing is happening, and gives up on a build that nothing will begin.
func (p *progress) glance(now time.Time) error {
	condition, quiet := buildstate.Condition(p.latest), now.Sub(p.since)
	note := "Waiting: " + condition.Message
	switch reason := condition.Reason; {
	case reason == types.ReasonBuilding && quiet < patience, reason == types.ReasonBuildPending && quiet < holdUpDelay:
		return nil
	case reason == types.ReasonBuilding:
		note = "Waiting: the build has printed nothing for a minute. It has a time limit, unless the builder manager has stopped."
	case reason != types.ReasonBuildQueued && quiet >= patience:
		return fmt.Errorf("package %q is stored, and still waits to be built: %s", p.latest.Name, condition.Message)
	}
	if note != p.said {
		p.said = note
		p.say(note)
	}
	return nil
}

func (p *progress) say(note string) {
	p.endLine()
	fmt.Fprintln(p.Err, note)
}

func (p *progress) endLine() {
	if p.midLine {
		p.midLine = false
		fmt.Fprintln(p.Out)
	}
}
