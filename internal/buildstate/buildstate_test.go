package buildstate_test

import (
	"strings"
	"testing"

	"example.com/fission-bundle/internal/buildstate"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

func literal(text string) types.Archive { return types.Archive{Literal: []byte(text)} }

// act does one thing to a package, as a user or a builder manager would.
func act(pkg *types.Package, action string) {
	switch verb, value, _ := strings.Cut(action, "="); verb {
	case "source":
		pkg.Spec.Source = literal(value)
	case "deployment":
		pkg.Spec.Deployment = literal(value)
	case "command":
		pkg.Spec.BuildCommand = value
	case "environment":
		pkg.Spec.Environment.Name = value
	case "status":
		pkg.Status.BuildStatus = types.BuildStatus(value)
	case "begin":
		buildstate.Begin(pkg)
	case "commit":
		buildstate.Deploy(pkg, literal(value))
	case "fail":
		buildstate.Fail(pkg, "no luck")
	case "restore": // As from a backup, or into another cluster.
		pkg.Status = types.PackageStatus{}
	case "strip":
		pkg.Annotations = nil
	}
}

func TestTheStateFollowsTheSpec(t *testing.T) {
	const built = "source=a begin commit=A "
	// Spaces part the writes, and + joins what one write does.
	for story, want := range map[string]types.BuildStatus{
		"command=make": "failed",
		"source=a":     "pending",
		"deployment=A": "none",

		"source=a+deployment=A":                       "none",
		"source=a+deployment=A environment=other":     "none",
		"source=a+deployment=A source=b":              "pending",
		"source=a+deployment=A source=b+deployment=B": "none",
		"source=a+deployment=A status=pending":        "pending",
		"deployment=A source=a":                       "pending",
		"deployment=A status=pending":                 "none",

		"source=a begin":                         "running",
		"source=a begin source=b":                "pending",
		"source=a begin deployment=B":            "none",
		"source=a begin status=pending":          "pending",
		"source=a begin status=pending commit=A": "pending",
		"source=a begin fail":                    "failed",
		"source=a begin fail status=pending":     "pending",
		"source=a begin fail command=make":       "pending",

		built:                                  "succeeded",
		built + "restore":                      "succeeded",
		built + "strip":                        "succeeded",
		built + "source=b":                     "pending",
		built + "source=b restore":             "pending",
		built + "source=b begin fail":          "failed",
		built + "source=b begin fail source=a": "succeeded",
		built + "environment=other":            "pending",
		built + "deployment=":                  "pending",
		built + "deployment=B":                 "none",
		built + "source=":                      "none",
		built + "status=pending":               "pending",
	} {
		pkg := &types.Package{}
		for write := range strings.FieldsSeq(story) {
			for action := range strings.SplitSeq(write, "+") {
				act(pkg, action)
			}
			pkg = buildstate.Current(pkg)
			// Two roles apply these rules, and would otherwise write for ever.
			testkit.Same(t, story+": a second look", buildstate.Current(pkg).Status, pkg.Status)
		}
		testkit.Same(t, story, pkg.Status.BuildStatus, want)
	}
}

// A change to this would rebuild, or pass over, every stored package.
func TestTheStoredFormat(t *testing.T) {
	pkg := &types.Package{Spec: types.PackageSpec{Environment: types.EnvironmentReference{Name: "sh"}, Source: literal("a"), BuildCommand: "make"}}
	buildstate.Deploy(pkg, literal("A"))
	testkit.Same(t, "the annotation", pkg.Annotations["fission.io/built-from"],
		"v1:edbeccf76bcc6cd22ccb0ce2:eb630f188e14780bb3eb4222:24ac25c1337d1f226e18507b")
}

func TestTheCommand(t *testing.T) {
	command := func(own, inherited string) ([]string, error) {
		return buildstate.Command(&types.Package{Spec: types.PackageSpec{BuildCommand: own}},
			&types.Environment{Spec: types.EnvironmentSpec{Builder: types.Builder{Command: inherited}}})
	}
	for _, c := range [][3]string{{"make  -j\t'2'", "build", "make,-j,'2'"}, {" ", "build", "build"}, {"", "", "/build"}} {
		words, err := command(c[0], c[1])
		testkit.Must(t, err)
		testkit.Same(t, "the words", strings.Join(words, ","), c[2])
	}
	for _, refused := range ";|&`$()<>\n" {
		if _, err := command("a"+string(refused)+"b", ""); err == nil {
			t.Errorf("%q was accepted", refused)
		}
	}
}
