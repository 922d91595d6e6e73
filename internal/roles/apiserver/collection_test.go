package apiserver

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

func TestEveryCollection(t *testing.T) {
	const calls = `"functionref":{"name":"hello"}`
	a := start(t)
	for _, c := range []struct{ path, kind, spec string }{
		{"/v2/packages", "Package", `"environment":{"name":"node"}`},
		{"/v2/functions", "Function", `"environment":{"name":"node"}, "package":{"packageref":{"name":"hello"}}`},
		{"/v2/environments", "Environment", nodeSpec},
		{"/v2/triggers/http", "HTTPTrigger", `"relativeurl":"/a", "method":"GET", ` + calls},
		{"/v2/triggers/time", "TimeTrigger", `"cron":"@daily", ` + calls},
		{"/v2/triggers/messagequeue", "MessageQueueTrigger", `"topic":"a", ` + calls},
		{"/v2/watches", "KubernetesWatchTrigger", `"type":"pod", ` + calls},
		{"/v2/canaryconfigs", "CanaryConfig", `"trigger":"a", "newfunction":"b", "oldfunction":"c"`},
		{"/v2/functionversions", "FunctionVersion", `"functionName":"a", "sequence":1, "snapshot":{"environment":{"name":"node"}, "package":{"packageref":{"name":"hello"}}}`},
		{"/v2/functionaliases", "FunctionAlias", `"functionName":"hello", "version":"hello-v1", "weight":0, "secondaryVersion":"hello-v2"`},
	} {
		const name = "a-v1" // A version's name follows from its spec.
		one, sent := c.path+"/"+name, object(name, c.spec)
		testkit.Same(t, "empty list", a.call("GET "+c.path, "").is(200).body, "[]\n")
		a.call("POST "+c.path, object(name, "")).is(400, "spec.")
		created := decoded[map[string]any](a.call("POST "+c.path, sent).is(201))
		testkit.Same(t, "fields of the reply", slices.Sorted(maps.Keys(created)),
			[]string{"creationTimestamp", "generation", "name", "namespace", "resourceVersion", "uid"})
		a.call("POST "+c.path, sent).is(409, "already exists")
		testkit.Same(t, "reply to PUT", decoded[map[string]any](a.call("PUT "+one, sent).is(200)), created)

		var want map[string]any
		testkit.Must(t, json.Unmarshal([]byte(sent), &want))
		got := decoded[map[string]any](a.call("GET "+one, "").is(200))
		testkit.Same(t, "object", []any{got["apiVersion"], got["kind"], got["metadata"], got["spec"]}, []any{"fission.io/v1", c.kind, created, want["spec"]})
		list := a.call("GET "+c.path, "").is(200)
		testkit.Same(t, "list", decoded[[]map[string]any](list), []map[string]any{got})
		testkit.Same[any](t, "the list's version", list.header.Get("X-Fission-Resource-Version"), created["resourceVersion"])

		testkit.Same(t, "reply to DELETE", a.call("DELETE "+one, "").is(200).body, "")
		a.call("GET "+one, "").is(404, `"a-v1" not found`)
		a.call("PUT "+one, sent).is(404)
		a.call("DELETE "+one, "").is(404)
	}
}

func TestWriteAnswersWithTheObjectIfPreferred(t *testing.T) {
	r := start(t).call("POST /v2/environments", object("node", nodeSpec), "Prefer", "return=representation").is(201)
	testkit.Same(t, "image", decoded[types.Environment](r).Spec.Runtime.Image, "node")
}

func TestRawPackage(t *testing.T) {
	a := start(t)
	a.call("POST /v2/packages", object("code", `"environment":{"name":"node"}, "deployment":{"literal":"AP8K"}`)).is(201)
	a.call("POST /v2/packages", object("source", `"environment":{"name":"node"}, "source":{"literal":"AP8K"}`)).is(201)
	raw := a.call("GET /v2/packages/code?raw=1", "").is(200)
	testkit.Same(t, "raw", []string{raw.body, raw.header.Get("Content-Type")}, []string{"\x00\xff\n", "application/octet-stream"})
	a.call("GET /v2/packages/code?raw=", "").is(200, `"literal":"AP8K"`)
	a.call("GET /v2/packages/source?raw=1", "").is(404, "spec.deployment.literal")
}

func TestNamespaceComesFromBodyOrQuery(t *testing.T) {
	a := start(t)
	inTeam := `{"metadata":{"name":"node","namespace":"team"}, "spec":{` + nodeSpec + `}}`
	a.call("POST /v2/environments", inTeam).is(201, `"namespace":"team"`)
	a.call("POST /v2/environments?namespace=other", object("node", nodeSpec)).is(201, `"namespace":"other"`)
	a.call("POST /v2/environments?namespace=third", inTeam).is(400, "metadata.namespace")
	a.call("GET /v2/environments", "").is(200, `"namespace":"team"`, `"namespace":"other"`)
	a.call("GET /v2/environments/node", "").is(404, `namespace "default"`)
	a.call("GET /v2/environments/node?namespace=team", "").is(200)
}

func TestBadNamespaceInQuery(t *testing.T) {
	a := start(t)
	a.call("POST /v2/environments", object("node", nodeSpec)).is(201)
	for _, line := range []string{
		"GET /v2/environments?namespace=Team",
		"GET /v2/environments?watch=1&namespace=a.b",
		"GET /v2/environments/node?namespace=a%0Ab",
		"GET /v2/environments/node/live?namespace=-",
		"GET /v2/environments/node/pods?environmentNamespace=Team",
		"GET /v2/functions/hello/pods?functionNamespace=Team",
		"GET /v2/instances?namespace=Team",
		"GET /v2/traffic?namespace=Team",
		"DELETE /v2/environments/node?namespace=" + strings.Repeat("a", 64),
	} {
		if status := a.open(line, "").StatusCode; status != 400 { // A watch that is let through never ends.
			t.Fatalf("%s: got status %d, want 400", line, status)
		}
		a.call(line, "").is(400, "amespace")
	}
	// A query that is only partly read would name the default namespace.
	a.call("DELETE /v2/environments/node?namespace=team;uid=1", "").is(400, "query")
	a.call("DELETE /v2/environments/node?namespace=100%", "").is(400, "query")
	a.call("GET /v2/environments/node", "").is(200)
}

func TestBadBodiesNameTheField(t *testing.T) {
	a := start(t)
	a.call("POST /v2/environments", object("node", nodeSpec)).is(201)
	for body, want := range map[string]string{
		``:                                "not valid JSON",
		`{"metadata":`:                    "not valid JSON",
		object("node", nodeSpec) + "{}":   "not valid JSON",
		`[]`:                              "must be a JSON object",
		`null`:                            "metadata.name",
		`{"kind":"Function"}`:             `kind is "Function"`,
		`{"apiVersion":"fission.io/v2"}`:  `apiVersion is "fission.io/v2"`,
		`{"apiVersion":"fission.io/v1/"}`: `apiVersion is "fission.io/v1/"`,
		`{"kind":"` + strings.Repeat("K", 9000) + `"}`:                       "kind is",
		`{"metadata":{"creationTimestamp":"today"}}`:                         "metadata.creationTimestamp:",
		`{"metadata":{"labels":{"a\r\nb":1}}}`:                               "metadata.labels.a",
		`{"metadata":{"name":"node","namespace":"Team"}}`:                    "metadata.namespace",
		object("Node", nodeSpec):                                             "metadata.name",
		object("", nodeSpec):                                                 "metadata.name",
		object("node", `"version":"3"`):                                      "spec.version: a JSON string",
		object("node", `"resources":{"limits":{"cpu":"lots"}}`):              "spec.resources.limits.cpu:",
		object("node", `"runtime":{"container":{"env":[{},{"value":1}]}}`):   "spec.runtime.container.env[1].value:",
		object("node", `"version":3, "runtime":{"image":""}, "poolsize":-1`): "spec.poolsize",
	} {
		a.call("POST /v2/environments", body).is(400, want)
		a.call("PUT /v2/environments/node", body).is(400, want)
	}
	a.call("POST /v2/packages", object("a", `"deployment":{"literal":"not base64"}`)).is(400, "spec.deployment.literal:")
	a.call("GET /v2/environments/node", "").is(200, `"generation":1`)
}

func TestLiteralLimit(t *testing.T) {
	a := start(t)
	sized := func(size int) string {
		return object("a", `"environment":{"name":"node"}, "deployment":{"literal":"`+base64.StdEncoding.EncodeToString(make([]byte, size))+`"}`)
	}
	a.call("POST /v2/packages", sized(262144)).is(201)
	for _, line := range []string{"POST /v2/packages", "PUT /v2/packages/a"} {
		a.call(line, sized(262145)).is(400, "spec.deployment.literal", "262144")
		a.call(line, sized(3<<20)).is(413, "spec.deployment.literal", "262144")
	}
}

func TestRefusedUpdates(t *testing.T) {
	a := start(t)
	a.call("POST /v2/environments", object("node", nodeSpec)).is(201)
	a.call("POST /v2/environments", object("other", nodeSpec)).is(201)
	a.call("PUT /v2/environments/node", object("other", nodeSpec)).is(400, `metadata.name is "other", but the URL names "node"`)
	a.call("PUT /v2/environments/node/status", object("other", nodeSpec)).is(400, "metadata.name")
	a.call("PUT /v2/environments/node", object("node", `"version":2, "runtime":{"image":"node"}`)).is(400, "spec.version", "cannot be changed")
	a.call("PUT /v2/environments/node", `{"metadata":{"name":"node","resourceVersion":"1"}, "spec":{`+nodeSpec+`}}`).is(409, "resourceVersion")
}

// In UTC, which is how it would be stored, this time has a year that cannot be parsed.
func TestUnstorableObjectSpoilsNoList(t *testing.T) {
	const late = `"9999-12-31T23:59:59-01:00"`
	a := start(t)
	a.call("POST /v2/environments", object("a", nodeSpec)).is(201)
	a.call("POST /v2/environments", `{"metadata":{"name":"b","deletionTimestamp":`+late+`}, "spec":{`+nodeSpec+`}}`).is(400, "cannot be stored")
	a.call("PUT /v2/environments/a/status", `{"metadata":{"name":"a"}, "status":{"conditions":[{"lastTransitionTime":`+late+`}]}}`).is(400)
	a.call("GET /v2/environments", "").is(200)
}

func TestUnknownFieldDrawsAWarning(t *testing.T) {
	a := start(t)
	testkit.Same(t, "warning", a.call("POST /v2/environments", "\ufeff"+object("a", nodeSpec)).is(201).header.Get("Warning"), "")
	testkit.Same(t, "warning", a.call("POST /v2/environments", object("b", nodeSpec+`, "poolsise":1`)).is(201).header.Get("Warning"),
		`299 - "unknown field \"poolsise\" was dropped"`)
}

func TestWatchIsLinesOfJSONUntilShutdown(t *testing.T) {
	a := start(t)
	stream := bufio.NewReader(a.open("GET /v2/environments?watch=true", "").Body)
	a.call("POST /v2/environments", object("node", nodeSpec)).is(201)
	line, err := stream.ReadBytes('\n')
	testkit.Must(t, err)
	var event wire.Event
	var added metav1.PartialObjectMetadata
	testkit.Must(t, json.Unmarshal(line, &event))
	testkit.Must(t, json.Unmarshal(event.Object, &added))
	testkit.Same(t, "event", []string{string(event.Type), added.Kind, added.Name}, []string{"ADDED", "Environment", "node"})

	close(a.stopping)
	rest, err := io.ReadAll(stream)
	testkit.Must(t, err)
	testkit.Same(t, "the rest", string(rest), "")
	a.call("GET /v2/environments?watch=true&resourceVersion=99", "").is(410, "list again")
}
