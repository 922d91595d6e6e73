package packages

import (
	"strings"
	"testing"
	"time"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/internal/buildstate"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

func following() (p *progress, pkg *types.Package, out *strings.Builder) {
	pkg, out = buildstate.Current(&types.Package{Spec: types.PackageSpec{Source: types.Archive{Literal: []byte("source")}}}), &strings.Builder{}
	return &progress{Host: command.Host{Out: out, Err: out}, wanted: pkg.DeepCopy(), latest: pkg.DeepCopy(), since: time.Now()}, pkg, out
}

func TestALogIsShownWithNoRepeatsAndNoSilentGaps(t *testing.T) {
	p, pkg, out := following()
	show := func(tail string, cut int64) {
		buildstate.SetLog(pkg, tail, cut)
		if over, err := p.see(pkg, time.Now()); over {
			t.Fatalf("the wait ended early: %v", err)
		}
	}
	buildstate.Begin(pkg)
	show("one\nt", 0)
	show("one\nt", 0)
	show("two\nthree\n", 4)
	show("five\n", 19)
	buildstate.Begin(pkg)
	show("anew\n", 0)
	buildstate.Fail(pkg, "no luck")
	if over, err := p.see(pkg, time.Now()); !over || err == nil || !strings.HasSuffix(err.Error(), "no luck") {
		t.Errorf("a failure gave %v, %v", over, err)
	}
	testkit.Same(t, "the output", out.String(), "one\ntwo\nthree\n"+buildstate.CutLine(5)+"five\nThe build has been started again.\nanew\n")
}

func TestAWaitForNoBuilderManagerSaysSoAndEnds(t *testing.T) {
	p, pkg, out := following()
	testkit.Must(t, p.glance(p.since))
	testkit.Same(t, "the output at first", out.String(), "")
	testkit.Must(t, p.glance(p.since.Add(holdUpDelay)))
	testkit.Must(t, p.glance(p.since.Add(2*holdUpDelay)))
	testkit.Same(t, "the notes", strings.Count(out.String(), "--buildermgr"), 1)
	if p.glance(p.since.Add(patience)) == nil {
		t.Error("it waits for ever")
	}

	buildstate.Hold(pkg, types.ReasonBuildQueued, "others come first")
	_, err := p.see(pkg, time.Now())
	testkit.Must(t, err)
	testkit.Must(t, p.glance(p.since.Add(time.Hour)))
}
