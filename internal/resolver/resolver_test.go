package resolver

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
		{"team", types.FunctionReference{Name: "a", Alias: "live"}, types.ReasonUnsupported},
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
