//go:build cluster

package cluster_test

import (
	"os"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

// refused runs a command that must fail, and say so much.
func (p platform) refused(says string, args ...string) {
	p.t.Helper()
	if _, err := p.Fission(args...); err == nil || !strings.Contains(err.Error(), says) {
		p.t.Fatalf("want a failure with %q; got %v", says, err)
	}
}

func TestWhatServesOutlastsFailedUpdatesAndThePoolManager(t *testing.T) {
	p := useNode(t, "--graceperiod", "1")
	probe, err := os.ReadFile("testdata/probe.js")
	testkit.Must(t, err)
	p.fission("secret", "create", "--name", "paint", "--from-literal", "COLOUR=red")
	url := p.deploy("f", "--env-from-secret", "paint", "--concurrency", "1", "--requestsperpod", "4")
	p.fission("route", "create", "--function", "f", "--function-version", "1", "--url", "/first", "--method", "POST")
	load, first := startLoad(t, url, 4), post(p.Router+"/first").answer(t).Pod
	load.next(20)

	p.fission("fn", "update", "--name", "f", "--code", p.file("picky.js", string(probe)+"if (process.env.COLOUR === 'none') throw new Error('no paint');"))
	second := post(url).answer(t).Pod
	p.refused("no paint", "secret", "update", "--name", "paint", "--from-literal", "COLOUR=none")
	p.refused("SyntaxError", "fn", "update", "--name", "f", "--code", p.file("broken.js", "}"))
	repainted := post(p.Router + "/first").answer(t)
	if repainted.Pod == first || repainted.Colour != "none" {
		t.Errorf("the first version has not taken the secret: %+v", repainted)
	}

	p.rollOut("poolmgr")
	p.awaitDescription("f", `(?s)v2 \(update failed\).*SyntaxError`)
	for _, a := range load.next(50) {
		testkit.Same(t, "the pod that serves", a.Pod+" "+a.Colour, second+" red")
	}
	testkit.Same(t, "the first version's pod", post(p.Router+"/first").answer(t).Pod, repainted.Pod)

	if _, err := p.Kubectl("patch", "fnver/f-v1", "--type", "merge", "-p", `{"spec": {"snapshot": {"functionTimeout": 1}}}`); err == nil {
		t.Error("kubectl has changed a version")
	}
}
