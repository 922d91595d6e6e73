package resolver

import (
	"cmp"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/types"
)

func knowing(names ...string) *Resolver {
	var r Resolver
	for _, name := range names {
		r.Set(mirror.Key{Namespace: "team", Name: name}, &types.Function{ObjectMeta: metav1.ObjectMeta{Name: name}})
	}
	return &r
}

func weighted(weights map[string]int) types.FunctionReference {
	return types.FunctionReference{Type: types.ReferenceByWeights, FunctionWeights: weights}
}

func TestWeightsSplitCallsInProportion(t *testing.T) {
	r, ref := knowing("a", "b", "c", "off"), weighted(map[string]int{"a": 1, "b": 3, "c": 6, "off": 0})
	const calls, tolerance = 50_000, 1_000 // Nine standard deviations.
	counts := map[string]int{}
	for range calls {
		fn, problem := r.Resolve("team", &ref)
		if problem != nil {
			t.Fatal(problem.Message)
		}
		counts[fn.Name]++
	}
	for name, weight := range ref.FunctionWeights {
		if want := calls * weight / 10; counts[name] < want-tolerance || counts[name] > want+tolerance || counts["off"] > 0 {
			t.Fatalf("weights %v gave %v", ref.FunctionWeights, counts)
		}
	}
}

func TestCheckFindsWhatSomeCallWouldMeet(t *testing.T) {
	r := knowing("a", "deleted")
	r.Set(mirror.Key{Namespace: "team", Name: "deleted"}, nil)
	for _, test := range []struct {
		namespace string
		ref       types.FunctionReference
		want      string
	}{
		{"team", types.FunctionReference{Name: "a"}, ""},
		{"other", types.FunctionReference{Name: "a"}, types.ReasonFunctionNotFound},
		{"team", types.FunctionReference{Name: "deleted"}, types.ReasonFunctionNotFound},
		{"team", types.FunctionReference{Name: "a", Alias: "live"}, types.ReasonAliasNotFound},
		{"team", weighted(map[string]int{"a": 99, "deleted": 1}), types.ReasonFunctionNotFound},
		{"team", weighted(map[string]int{"a": 100, "deleted": 0}), ""},
	} {
		got := ""
		if problem := r.Check(test.namespace, &test.ref); problem != nil {
			got = problem.Reason
		}
		if got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

// versioned knows function a, with versions 1 and 2, and version 3 of an earlier function of that name.
func versioned(aliases map[string]types.FunctionAliasSpec) *Resolver {
	var r Resolver
	named := func(name string) (mirror.Key, metav1.ObjectMeta) {
		return mirror.Key{Namespace: "team", Name: name}, metav1.ObjectMeta{Namespace: "team", Name: name, UID: k8stypes.UID(name)}
	}
	key, metadata := named("a")
	r.Set(key, &types.Function{ObjectMeta: metadata})
	for sequence, owner := range map[int64]k8stypes.UID{1: "a", 2: "a", 3: "earlier"} {
		key, metadata := named(types.VersionName("a", sequence))
		snapshot := types.FunctionSpec{Environment: types.EnvironmentReference{Name: "node"}, FunctionTimeout: int(sequence)}
		snapshot.Package.PackageRef.Name = "code"
		r.setVersion(key, &types.FunctionVersion{ObjectMeta: metadata, Spec: types.FunctionVersionSpec{
			FunctionName: "a", FunctionUID: owner, Sequence: sequence, Snapshot: snapshot, PackageDigest: digest,
		}})
	}
	for name, spec := range aliases {
		key, metadata := named(name)
		spec.FunctionName = cmp.Or(spec.FunctionName, "a")
		r.setAlias(key, &types.FunctionAlias{ObjectMeta: metadata, Spec: spec})
	}
	return &r
}

const digest = "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

func TestReferencesLeadToVersions(t *testing.T) {
	r := versioned(map[string]types.FunctionAliasSpec{
		"prod":    {Version: "a-v1"},
		"pinned":  {PackageDigest: digest},
		"drained": {Version: "a-v9", Weight: new(0), SecondaryVersion: "a-v2"},
		"leaky":   {Version: "a-v1", Weight: new(99), SecondaryVersion: "a-v9"},
		"broken":  {},
		"foreign": {FunctionName: "b", Version: "b-v1"},
	})
	for ref, want := range map[[2]string]string{
		{"", ""}: "a", {"", "a-v2"}: "a-v2", {"prod", ""}: "a-v1", {"pinned", ""}: "a-v2", {"drained", ""}: "a-v2",
		{"", "a-v3"}: types.ReasonVersionNotFound, {"leaky", ""}: types.ReasonVersionNotFound,
		{"broken", ""}: types.ReasonInvalid, {"foreign", ""}: types.ReasonAliasNotFound,
	} {
		reference := &types.FunctionReference{Name: "a", Alias: ref[0], Version: ref[1]}
		target, _ := r.Resolve("team", reference)
		got := string(target.Lessor)
		if problem := r.Check("team", reference); problem != nil {
			got = problem.Reason
		} else if target.UID != "a" || target.Version != "" && target.Version != types.VersionName("a", int64(target.Spec.FunctionTimeout)) {
			t.Errorf("%q: the target is not the function as that version had it: %+v", ref, target)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", ref, got, want)
		}
	}
}

func TestAnAliasSplitsCallsByItsWeightAndCanChangeFunctions(t *testing.T) {
	r := versioned(map[string]types.FunctionAliasSpec{"prod": {Version: "a-v1", Weight: new(80), SecondaryVersion: "a-v2"}})
	ref, first := &types.FunctionReference{Name: "a", Alias: "prod"}, 0
	for range 50_000 {
		if target, _ := r.Resolve("team", ref); target.Version == "a-v1" {
			first++
		}
	}
	if first < 39_000 || first > 41_000 {
		t.Errorf("a weight of 80 got %d calls of 50,000", first)
	}
	moved := &types.FunctionAlias{ObjectMeta: metav1.ObjectMeta{Name: "prod"}, Spec: types.FunctionAliasSpec{FunctionName: "b"}}
	r.setAlias(mirror.Key{Namespace: "team", Name: "prod"}, moved)
	if problem := r.Check("team", ref); problem == nil || problem.Reason != types.ReasonAliasNotFound {
		t.Errorf("an alias of another function gave %v", problem)
	}
}
