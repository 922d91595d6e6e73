package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

// tour sends requests to an apiserver, and holds each reply to the OpenAPI document that it serves.
type tour struct {
	*platform
	document apiDocument
	visited  map[string]bool
}

// ask sends a request to a route of the document. Values fill its placeholders, and may end with a query.
func (o *tour) ask(route, values, body string, headers ...string) string {
	o.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	values, query, _ := strings.Cut(values, "?")
	target := path
	for _, value := range strings.Fields(values) {
		target = strings.Replace(target, regexp.MustCompile(`\{\w+\}`).FindString(target), value, 1)
	}
	request, err := http.NewRequestWithContext(o.t.Context(), method, o.APIServer+target+"?"+query, strings.NewReader(body))
	testkit.Must(o.t, err)
	request.Header.Set("Authorization", "Bearer "+o.Token)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	got := readReply(newClient().Transport.RoundTrip(request))
	testkit.Must(o.t, got.err)

	o.visited[route] = true
	replies := o.document.Paths[path][strings.ToLower(method)].Responses
	described, known := replies[strconv.Itoa(got.status)]
	if !known && len(replies) != 1 { // With only a default, it relays a function's reply, or always refuses.
		o.t.Fatalf("%s: the document has no such success: %d %.300s", route, got.status, got.body)
	}
	media, _, _ := mime.ParseMediaType(got.header.Get("Content-Type")) // An empty reply has none.
	form, listed := described.Content[media]
	if _, anything := described.Content["*/*"]; known && !anything && listed != (got.body != "") {
		o.t.Errorf("%s: the document has no reply of the type %q: %.300s", route, media, got.body)
	} else if listed && media == "application/json" {
		var value any
		testkit.Must(o.t, json.Unmarshal([]byte(got.body), &value))
		if err := o.document.misfit(form.Schema, value); err != nil {
			o.t.Errorf("%s: %v in %.1000s", route, err, got.body)
		}
	}
	return got.body
}

func (o *tour) field(name, body string) string {
	var object map[string]any
	testkit.Must(o.t, json.Unmarshal([]byte(body), &object))
	return fmt.Sprint(object[name])
}

func TestEveryOperationAnswersAsOpenAPISays(t *testing.T) {
	accounts := filepath.Join(t.TempDir(), "accounts")
	testkit.Must(t, os.WriteFile(accounts, []byte("ann:a long password"), 0o600))
	o := &tour{platform: start(t, "--router-login-file", accounts), visited: map[string]bool{}}
	request, err := http.NewRequest(http.MethodGet, o.APIServer+"/v2/apidocs.json", nil)
	testkit.Must(t, err)
	request.Header.Set("Authorization", "Bearer "+o.Token)
	testkit.Must(t, json.Unmarshal([]byte(readReply(newClient().Do(request)).body), &o.document))

	o.deploy("work", "--async-retry-max-attempts", "1")
	o.visitCalls()
	o.visitResources()
	o.visitArchives()
	o.visitPlatform()
	for path, operations := range o.document.Paths {
		for method := range operations {
			if route := strings.ToUpper(method) + " " + path; !o.visited[route] {
				t.Errorf("this test must also ask %s", route)
			}
		}
	}
}

func (o *tour) visitCalls() {
	const invoke = "/v2/invoke/{namespace}/{function}"
	for method := range o.document.Paths[invoke] {
		for path, values := range map[string]string{invoke: "default work", invoke + "/{path}": "default work a/b"} {
			route := strings.ToUpper(method) + " " + path
			if pid := o.ask(route, values, ""); strings.Trim(pid, "0123456789") != "" {
				o.t.Errorf("%s did not reach the function: %s", route, pid)
			}
		}
	}
	awaitLetter := func(id string) { testkit.Eventually(o.t, func() error { return o.hasLetter(id) }) }
	id := o.field("invocationId", o.ask("POST "+invoke, "default work?act=crash", "text", "X-Fission-Invoke-Mode", "async"))
	awaitLetter(id)
	o.ask("GET /v2/invocations/{id}", id, "")
	o.ask("GET /v2/deadletters/{id}", id, "")
	o.ask("POST /v2/deadletters/{id}/redrive", id, "")
	awaitLetter(id)
	o.ask("DELETE /v2/deadletters/{id}", id, "")
	o.ask("DELETE /v2/deadletters", "?all=true", "")

	o.ask("POST /v2/topics/{topic}", "news", "text", "Content-Type", "text/plain")
	o.ask("GET /v2/topics", "", "")
	o.ask("GET /v2/topics/{topic}", "news", "")
	o.ask("DELETE /v2/topics/{topic}", "news", "")
}

func (o *tour) hasLetter(id string) error {
	if letters := o.ask("GET /v2/deadletters", "", ""); !strings.Contains(letters, id) {
		return fmt.Errorf("%s is not among the dead letters: %s", id, letters)
	}
	return nil
}

func (o *tour) visitResources() {
	const calls = `"functionref":{"type":"name", "name":"work"}`
	const function = `{"environment":{"name":"node"}, "package":{"packageref":{"name":"absent"}}, "resources":{"limits":{"memory":"1Gi"}}}`
	var work types.Function // A version of any other would be deleted at once.
	testkit.Must(o.t, json.Unmarshal([]byte(o.ask("GET /v2/functions/{name}", "work", "")), &work))
	for collection, members := range map[string]string{
		"packages":              `"spec":{"environment":{"name":"node"}, "deployment":{"type":"literal", "literal":"eA=="}}`,
		"functions":             `"spec":` + function,
		"environments":          `"spec":{"version":3, "poolsize":0, "runtime":{"image":"node"}}`,
		"triggers/http":         `"spec":{"relativeurl":"/a", "methods":["GET"], ` + calls + `}`,
		"triggers/time":         `"spec":{"cron":"@yearly", ` + calls + `}`,
		"triggers/messagequeue": `"spec":{"topic":"a", ` + calls + `}`,
		"watches":               `"spec":{"type":"CanaryConfig", "labelselector":{"a":"b"}, ` + calls + `}`,
		"canaryconfigs":         `"spec":{"trigger":"absent", "newfunction":"new", "oldfunction":"old"}`,
		"functionversions":      `"spec":{"functionName":"work", "functionUID":"` + string(work.UID) + `", "sequence":7, "snapshot":` + function + `}`,
		"functionaliases":       `"spec":{"functionName":"work", "version":"work-v1"}`,
		"secrets":               `"stringData":{"key":"value"}`,
		"configmaps":            `"data":{"key":"value"}`,
	} {
		name := "toured"
		if collection == "functionversions" {
			name = "work-v7"
		}
		all, one := " /v2/"+collection, " /v2/"+collection+"/{name}"
		object := fmt.Sprintf(`{"metadata":{"name":%q}, %s}`, name, members)
		o.ask("POST"+all, "", object)
		o.ask("GET"+one+"/live", name, "")
		o.ask("PUT"+one, name, object, "Prefer", "return=representation")
		o.ask("GET"+all, "", "")
		o.ask("GET"+one, name, "")
		o.ask("PUT"+one+"/status", name, object)
		if collection == "secrets" {
			o.ask("GET /v2/secretvalues", "", "")
			o.ask("GET /v2/secretvalues/{name}", name, "")
		}
		o.ask("DELETE"+one, name, "")
		o.ask("GET"+one+"/live", name, "")
	}
}

func (o *tour) visitArchives() {
	const one, fissions = " /v2/archives/{id}", " /proxy/storage/v1/archive"
	id := o.field("id", o.ask("POST /v2/archives", "", "content"))
	o.ask("GET /v2/archives", "", "")
	for _, route := range []string{"GET" + one, "HEAD" + one, "POST" + one + "/keep", "DELETE" + one} {
		o.ask(route, id, "")
	}
	form := "--b\r\nContent-Disposition: form-data; name=uploadfile\r\n\r\nother\r\n--b--\r\n"
	id = o.field("id", o.ask("POST"+fissions, "", form, "Content-Type", "multipart/form-data; boundary=b"))
	o.ask("GET"+fissions, "", "")
	for _, method := range []string{"GET", "HEAD", "DELETE"} {
		o.ask(method+fissions, "?id="+id, "")
	}
}

func (o *tour) visitPlatform() {
	for path := range strings.FieldsSeq("/ /v2/apidocs.json /v2/backup /v2/checks /v2/instances /v2/traffic /v2/dashboard/functions") {
		o.ask("GET "+path, "", "")
	}
	for path, file := range map[string]string{"/healthz": "", "/readyz": "", "/dashboard": "", "/dashboard/": "", "/dashboard/{file}": "main.js"} {
		o.ask("GET "+path, file, "")
		o.ask("HEAD "+path, file, "")
	}
	o.ask("POST /v2/router/login", "", `{"username":"ann", "password":"a long password"}`)
	const view = "/v2/dashboard/functions/{name}"
	for _, path := range []string{"/v2/functions/{name}/pods", "/v2/functions/{name}/logs", view, view + "/triggers", view + "/build"} {
		o.ask("GET "+path, "work", "")
	}
	o.ask("GET /v2/environments/{name}/pods", "node", "")
	o.ask("POST "+view+"/call", "work", `{"method":"GET", "target":"/"}`)
	o.ask("POST /v2/dashboard/sessions", "", "", "Authorization", "Bearer "+o.field("ticket", o.ask("POST /v2/dashboard/tickets", "", "")))
	o.ask("POST /proxy/logs/{name}", "work", "")
	o.ask("POST /proxy/{dbType}", "influxdb?"+url.Values{
		"db": {"fissionFunctionLog"}, "q": {`select * from "log" where "funcuid" = $funcuid group by "pod"`}, "params": {`{"funcuid":"a"}`},
	}.Encode(), "")
}

// apiDocument is what the tour needs of OpenAPI.
type apiDocument struct {
	Paths map[string]map[string]struct {
		Responses map[string]struct {
			Content map[string]struct{ Schema *apiSchema }
		}
	}
	Components struct{ Schemas map[string]*apiSchema }
}

type apiSchema struct {
	Ref                         string `json:"$ref"`
	Type                        string
	Nullable                    bool
	AllOf, AnyOf                []*apiSchema
	Items, AdditionalProperties *apiSchema
	Properties                  map[string]*apiSchema
}

// misfit is stricter than a validator, since it takes a member that is not described for a fault.
func (d *apiDocument) misfit(schema *apiSchema, value any) (err error) {
	switch {
	case schema == nil:
		return errors.New("is not described")
	case schema.Ref != "":
		return d.misfit(d.Components.Schemas[path.Base(schema.Ref)], value)
	case value == nil && schema.Nullable:
		return nil
	case schema.Type == "": // Any AllOf has one member.
		for _, choice := range slices.Concat(schema.AllOf, schema.AnyOf) {
			fault := d.misfit(choice, value)
			if err = errors.Join(err, fault); fault == nil {
				return nil
			}
		}
		return err
	}
	goTypes := map[string]any{"object": map[string]any{}, "array": []any{}, "string": "", "boolean": true, "integer": 0.0, "number": 0.0}
	if reflect.TypeOf(value) != reflect.TypeOf(goTypes[schema.Type]) {
		return fmt.Errorf("%.40v is no %s", value, schema.Type)
	}
	items, _ := value.([]any)
	for _, item := range items {
		err = cmp.Or(err, d.misfit(schema.Items, item))
	}
	members, _ := value.(map[string]any)
	for name, member := range members {
		if fault := d.misfit(cmp.Or(schema.Properties[name], schema.AdditionalProperties), member); fault != nil {
			return fmt.Errorf("%s: %w", name, fault)
		}
	}
	return err
}
