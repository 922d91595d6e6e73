package types

import (
	"encoding/json"
	"os"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The files in testdata are valid, and set the fields that Fission documents, in its spelling.
func TestRoundTripKeepsEveryField(t *testing.T) {
	for _, object := range []Resource{
		&Package{}, &Function{}, &Environment{}, &HTTPTrigger{},
		&TimeTrigger{}, &MessageQueueTrigger{}, &KubernetesWatchTrigger{}, &CanaryConfig{}, &FunctionVersion{}, &FunctionAlias{},
	} {
		kind := reflect.TypeOf(object).Elem().Name()
		t.Run(kind, func(t *testing.T) {
			document, err := os.ReadFile("testdata/" + kind + ".json")
			if err != nil {
				t.Fatal(err)
			}
			decode(t, string(document), object)
			encodesAs(t, object, string(document))
			encodesAs(t, object.DeepCopyObject(), string(document))
			if faults := object.Validate(); len(faults) > 0 {
				t.Error(faults)
			}
		})
	}
}

func TestUnsetFieldsAreAbsent(t *testing.T) {
	for _, c := range []struct {
		object      Resource
		set, padded string
	}{
		{&Package{},
			`{"environment":{"name":"node"}, "deployment":{"literal":"aGk="}}`,
			`{"environment":{"name":"node","namespace":""}, "deployment":{"literal":"aGk=","type":"","url":"","checksum":{},"oci":null},
			  "source":{"literal":null,"checksum":{"type":"","sum":""}}, "buildcmd":""}`},
		{&Function{},
			`{"environment":{"name":"node"}, "package":{"packageref":{"name":"hello"}}}`,
			`{"environment":{"name":"node"}, "package":{"packageref":{"name":"hello","resourceversion":""},"functionName":""},
			  "secrets":null, "configmaps":[], "resources":{}, "idletimeout":null, "podspec":null,
			  "InvokeStrategy":{"StrategyType":"","ExecutionStrategy":{}}}`},
		{&Environment{},
			`{"version":1, "runtime":{"image":"node"}}`,
			`{"version":1, "runtime":{"image":"node","container":null}, "builder":{}, "resources":{}, "imagepullsecret":"",
			  "terminationGracePeriod":null, "allowedFunctionsPerContainer":""}`},
		{&HTTPTrigger{},
			`{"relativeurl":"/a", "functionref":{"name":"hello"}}`,
			`{"relativeurl":"/a", "functionref":{"name":"hello","type":"","functionweights":null}, "prefix":"", "host":"",
			  "method":"", "methods":null, "ingressconfig":{"annotations":null,"tls":""}}`},
		{&TimeTrigger{},
			`{"cron":"@daily", "functionref":{"name":"hello"}}`,
			`{"cron":"@daily", "functionref":{"name":"hello","functionweights":{}}, "method":"", "subpath":""}`},
		{&MessageQueueTrigger{},
			`{"topic":"a", "functionref":{"name":"hello"}}`,
			`{"topic":"a", "functionref":{"name":"hello"}, "respTopic":"", "mqtkind":"", "metadata":{}, "minReplicaCount":null}`},
		{&KubernetesWatchTrigger{},
			`{"type":"pod", "functionref":{"name":"hello"}}`,
			`{"type":"pod", "functionref":{"name":"hello"}, "namespace":"", "labelselector":{}}`},
		{&CanaryConfig{},
			`{"trigger":"a", "newfunction":"b", "oldfunction":"c"}`,
			`{"trigger":"a", "newfunction":"b", "oldfunction":"c", "duration":"", "failureType":""}`},
	} {
		decode(t, `{"metadata":{"name":"a","namespace":"b","creationTimestamp":null}, "status":{}, "spec":`+c.padded+`}`, c.object)
		encodesAs(t, c.object, `{"metadata":{"name":"a","namespace":"b"}, "spec":`+c.set+`}`)
		if faults := c.object.Validate(); len(faults) > 0 {
			t.Errorf("%T: %v", c.object, faults)
		}
	}
}

func TestLoadRequestKeepsItsEmptyFields(t *testing.T) {
	encodesAs(t, FunctionLoadRequest{FilePath: "/userfunc/deployarchive", FunctionMetadata: &metav1.ObjectMeta{Name: "hello"}, EnvVersion: 2},
		`{"filepath":"/userfunc/deployarchive", "functionName":"", "url":"", "FunctionMetadata":{"name":"hello"}, "envVersion":2}`)
}

// decode overlays a document on what is in the value already.
func decode(t *testing.T, document string, into any) {
	t.Helper()
	if err := json.Unmarshal([]byte(document), into); err != nil {
		t.Fatalf("%s: %v", document, err)
	}
}

// encodesAs compares keys exactly, which decoding into a struct would not.
func encodesAs(t *testing.T, value any, document string) {
	t.Helper()
	encoded, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	var got, want any
	decode(t, string(encoded), &got)
	decode(t, document, &want)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%T (-want +got):\n%s", value, diff)
	}
}
