package versions

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

func TestAVersionHasThreeSpellings(t *testing.T) {
	for text, want := range map[string]string{
		"3": "a-v2-v3", "v3": "a-v2-v3", "a-v2-v3": "a-v2-v3",
		"": "", "0": "", "-1": "", "03": "", "v": "", "vv3": "", "a-v2": "", "b-v3": "", "latest": "",
	} {
		got, err := FullName("a-v2", text)
		if got != want || (err == nil) != (want != "") {
			t.Errorf("%q gives %q and %v, want %q", text, got, err, want)
		}
	}
}

func TestACalleeMayHaveAnAliasOrAVersion(t *testing.T) {
	for text, want := range map[string][2]string{"f": {}, "f:prod": {"prod", ""}, "f:2": {"", "f-v2"}, "f:f-v2": {"", "f-v2"}} {
		testkit.Same(t, text, ParseCallee(text), &types.FunctionReference{Type: types.ReferenceByName, Name: "f", Alias: want[0], Version: want[1]})
	}
}

func TestCompareNoticesEveryFieldOfASpec(t *testing.T) {
	changes := map[string][2]string{
		"environment":            {`{"name":"b"}`, "environment"},
		"package":                {`{"functionName":"b", "packageref":{"name":"b", "resourceversion":"2"}}`, "entry point"},
		"secrets":                {`[{"name":"b"}]`, "secrets"},
		"configmaps":             {`[{"name":"b"}]`, "config maps"},
		"env":                    {`[{"name":"B"}]`, "variables"},
		"envFrom":                {`[{"prefix":"B"}]`, "variables"},
		"resources":              {`{"limits":{"memory":"1Gi"}}`, "resources"},
		"podspec":                {`{"containers":[{"image":"b"}]}`, "image, pod spec"},
		"InvokeStrategy":         {`{"ExecutionStrategy":{"MinScale":1, "SpecializationTimeout":1}}`, "timeouts, scale"},
		"functionTimeout":        {`1`, "timeouts"},
		"idletimeout":            {`1`, "timeouts"},
		"concurrency":            {`1`, "scale"},
		"requestsPerPod":         {`2`, "scale"},
		"onceOnly":               {`true`, "scale"},
		"retainPods":             {`1`, "scale"},
		"provisionedConcurrency": {`{"target":1}`, "scale"},
		"streaming":              {`{}`, "streaming"},
		"invocation":             {`{}`, "queued calls"},
		"state":                  {`{}`, "state"},
		"tool":                   {`{}`, "tool"},
		"versioning":             {`{"retain":1}`, ""},
	}
	for field := range reflect.TypeFor[types.FunctionSpec]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		change, listed := changes[name]
		if !listed {
			t.Fatalf("Compare and this test need the field %s", name)
		}
		before := &types.FunctionVersionSpec{Package: &types.PackageSpec{}}
		after := before.DeepCopy()
		testkit.Must(t, json.Unmarshal([]byte(`{"`+name+`":`+change[0]+`}`), &after.Snapshot))
		testkit.Same(t, name, Compare(before, after).String(), change[1])
	}
}
