package buildstate_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/buildstate"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

func TestTheNotesOfALaterReleaseAreKeptAndNothingIsBuilt(t *testing.T) {
	for _, notes := range [][2]string{{"v2:a", ""}, {"", "v10:b"}} {
		pkg := &types.Package{Spec: types.PackageSpec{Source: literal("a"), Deployment: literal("A")}}
		pkg.Status.Build.Subject, pkg.Annotations = notes[0], map[string]string{buildstate.BuiltFromAnnotation: notes[1]}
		now := buildstate.Current(pkg)
		testkit.Same(t, "the notes", [2]string{now.Status.Build.Subject, now.Annotations[buildstate.BuiltFromAnnotation]}, notes)
		testkit.Same(t, "the spec", now.Spec, pkg.Spec)
		for _, said := range []string{buildstate.Condition(now).Message, fmt.Sprint(buildstate.Obstacle(now, nil))} {
			if !strings.Contains(said, "this release knows only v1; run a newer one") {
				t.Errorf("with %q it says: %s", notes, said)
			}
		}
	}
}
