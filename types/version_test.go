package types

import (
	"strings"
	"testing"
)

var someDigest = `"sha256:` + strings.Repeat("ab", 32) + `"`

func TestIsVersionName(t *testing.T) {
	for name, want := range map[string]bool{
		"a-v1": true, "a-v10": true, "a-v" + strings.Repeat("9", 18): true, "a-v" + strings.Repeat("9", 19): false,
		"a": false, "a-v": false, "a-v0": false, "a-v01": false, "a-v-1": false, "a-v1-v2": false, "ba-v1": false, "a-v1\n": false,
	} {
		if IsVersionName("a", name) != want {
			t.Errorf("%q: want %t", name, want)
		}
	}
}

func TestValidateFunctionVersion(t *testing.T) {
	longest := strings.Repeat("a", 63)
	for _, r := range []rule{
		{`"spec":{}`, ""},
		{`"metadata":{"name":"` + longest + `-v1"}, "spec":{"functionName":"` + longest + `"}`, ""},
		{`"metadata":{"name":"a-v2"}`, "metadata.name"},
		{`"metadata":{"name":"A-v1"}, "spec":{"functionName":"A"}`, "spec.functionName"},
		{`"metadata":{"namespace":"a/b"}`, "metadata.namespace"},
		{`"spec":{"sequence":0}`, "spec.sequence"},
		{`"spec":{"sequence":-1}`, "spec.sequence"},
		{`"spec":{"snapshot":{"environment":{"name":""}}}`, "spec.snapshot.environment.name"},
		{`"spec":{"snapshot":{"secrets":[{"name":"s","namespace":"other"}]}}`, "spec.snapshot.secrets[0].namespace"},
		{`"spec":{"package":{"environment":{"name":"node"},"deployment":{"url":"a.zip"}}}`, "spec.package.deployment.url"},
		{`"spec":{"packageDigest":` + someDigest + `}`, ""},
		{`"spec":{"packageDigest":"sha256:ab"}`, "spec.packageDigest"},
	} {
		version := &FunctionVersion{}
		decode(t, `{"metadata":{"name":"a-v1","namespace":"team"},
			"spec":{"functionName":"a", "sequence":1, "snapshot":{"environment":{"name":"node"}, "package":{"packageref":{"name":"a"}}}}}`, version)
		decode(t, `{`+r.change+`}`, version)
		if got := blamed(version); got != r.field {
			t.Errorf("%s: blames %q, want %q", r.change, got, r.field)
		}
	}
}

func TestValidateFunctionAlias(t *testing.T) {
	checkRules(t, &FunctionAlias{}, `"functionName":"f", "version":"f-v1"`, []rule{
		{`"functionName":"F", "version":"F-v1"`, "functionName"},
		{`"version":""`, "version"},
		{`"version":"g-v1"`, "version"},
		{`"version":"1"`, "version"},
		{`"version":"", "packageDigest":` + someDigest, ""},
		{`"version":"", "packageDigest":` + strings.ToUpper(someDigest), "packageDigest"},
		{`"packageDigest":` + someDigest, "packageDigest"},
		{`"weight":0, "secondaryVersion":"f-v2"`, ""},
		{`"weight":100, "secondaryVersion":"f-v2"`, ""},
		{`"weight":101, "secondaryVersion":"f-v2"`, "weight"},
		{`"weight":-1, "secondaryVersion":"f-v2"`, "weight"},
		{`"weight":50`, "secondaryVersion"},
		{`"weight":50, "secondaryVersion":"f-v1"`, "secondaryVersion"},
		{`"weight":50, "secondaryVersion":"g-v2"`, "secondaryVersion"},
		{`"secondaryVersion":"f-v2"`, "weight"},
	})
	lookalike := &FunctionAlias{}
	decode(t, `{"metadata":{"name":"f-v2","namespace":"team"}, "spec":{"functionName":"f", "version":"f-v1"}}`, lookalike)
	if got := blamed(lookalike); got != "metadata.name" {
		t.Errorf("an alias with the name of a version: blames %q", got)
	}
}
