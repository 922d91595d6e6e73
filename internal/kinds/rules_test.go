package kinds

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/fission-bundle/types"
)

func withSpec[T types.Object](t *testing.T, spec string) T {
	t.Helper()
	object := Of[T]().New()
	if err := json.Unmarshal([]byte(`{"spec":{`+spec+`}}`), object); err != nil {
		t.Fatal(err)
	}
	return object.(T)
}

// Stores hold these texts, so a change to them needs a new format.
func TestClaims(t *testing.T) {
	for spec, want := range map[string][]string{
		`"relativeurl":"/a"`: nil,
		`"relativeurl":"/a", "method":"GET", "methods":["PUT","GET"]`:  {"GET /a", "PUT /a"},
		`"relativeurl":"/a/", "method":"GET", "host":"Example.COM:80"`: {"GET example.com:80/a/"},
		`"relativeurl":"/a/{x}/{y:.+}", "method":"GET"`:                {"GET /a/{}/{.+}"},
		`"relativeurl":"/a", "prefix":"/b", "method":"GET"`:            {"GET prefix /b"},
		`"relativeurl":"/café", "method":"GET"`:                        {"GET /caf%C3%A9"},
		`"relativeurl":"/%63af%c3%a9", "method":"GET"`:                 {"GET /caf%C3%A9"},
		`"prefix":"/%61%2fb/100%", "method":"GET"`:                     {"GET prefix /a%2Fb/100%25"},
		`"relativeurl":"/%7B%7D", "method":"GET"`:                      {"GET /%7B%7D"},
	} {
		if diff := cmp.Diff(want, Claims(withSpec[*types.HTTPTrigger](t, spec))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", spec, diff)
		}
	}
}

func TestDropEmptySections(t *testing.T) {
	for _, c := range []struct{ got, want types.Object }{
		{withSpec[*types.Package](t, `"source":{"oci":{}}, "deployment":{"oci":{"image":""}}`), &types.Package{}},
		{withSpec[*types.Function](t, `"podspec":{"containers":[]}, "InvokeStrategy":{"ExecutionStrategy":{"hpaBehavior":{}}}`), &types.Function{}},
		{withSpec[*types.Environment](t, `"runtime":{"container":{"name":"","resources":{}}}, "builder":{"podspec":{}}`), &types.Environment{}},
		{withSpec[*types.HTTPTrigger](t, `"corsConfig":{}, "routeConfig":{}`), &types.HTTPTrigger{}},
		{withSpec[*types.MessageQueueTrigger](t, `"podspec":{}`), &types.MessageQueueTrigger{}},
		{withSpec[*types.Function](t, `"versioning":{}, "podspec":{"hostname":"a"}`), withSpec[*types.Function](t, `"versioning":{}, "podspec":{"hostname":"a"}`)},
	} {
		DropEmptySections(c.got)
		if diff := cmp.Diff(c.want, c.got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func TestNewPackagesBuildStatus(t *testing.T) {
	for spec, want := range map[string]types.BuildStatus{
		`"source":{"literal":"eA=="}, "deployment":{"literal":"eA=="}`: types.BuildNone,
		`"source":{"literal":"eA=="}, "deployment":{"type":"literal"}`: types.BuildPending,
		``: types.BuildFailed,
	} {
		pkg := withSpec[*types.Package](t, spec)
		if InitializeStatus(pkg); pkg.Status.BuildStatus != want {
			t.Errorf("%s: got %q, want %q", spec, pkg.Status.BuildStatus, want)
		}
	}
}
