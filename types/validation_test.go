package types

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"
)

// A rule is a change to a valid spec, and the field that is then at fault, if any.
type rule struct{ change, field string }

// checkRules overlays each change on the valid spec. Both are the members of a JSON object.
func checkRules(t *testing.T, empty Resource, valid string, rules []rule) {
	t.Helper()
	for _, r := range append(rules, rule{}) {
		object := empty.DeepCopyObject().(Resource)
		decode(t, `{"metadata":{"name":"a","namespace":"team"}, "spec":{`+valid+`}}`, object)
		decode(t, `{"spec":{`+r.change+`}}`, object)
		if got := strings.TrimPrefix(blamed(object), "spec."); got != r.field {
			t.Errorf("%.100s: blames %q, want %q: %v", r.change, got, r.field, object.Validate())
		}
	}
}

func blamed(object Resource) string {
	var fields []string
	for _, fault := range object.Validate() {
		fields = append(fields, fault.Field)
	}
	return strings.Join(slices.Compact(fields), " ")
}

func TestValidateMetadata(t *testing.T) {
	for _, r := range []rule{
		{`"name":"0-` + strings.Repeat("a", 61) + `"`, ""},
		{`"name":"` + strings.Repeat("a", 64) + `"`, "metadata.name"},
		{`"name":""`, "metadata.name"},
		{`"name":"Node"`, "metadata.name"},
		{`"name":"a.b"`, "metadata.name"},
		{`"name":"a-"`, "metadata.name"},
		{`"namespace":"a/b"`, "metadata.namespace"},
		{`"labels":{"app":"two words"}`, "metadata.labels"},
		{`"annotations":{"two words":""}`, "metadata.annotations"},
		{`"name":"_", "namespace":""`, "metadata.name metadata.namespace"},
	} {
		env := &Environment{}
		decode(t, `{"metadata":{"name":"a","namespace":"team"}, "spec":{"version":3,"runtime":{"image":"node"}}}`, env)
		decode(t, `{"metadata":{`+r.change+`}}`, env)
		if got := blamed(env); got != r.field {
			t.Errorf("%s: blames %q, want %q", r.change, got, r.field)
		}
	}
}

func TestValidatePackage(t *testing.T) {
	literal := func(size int) string {
		return `{"literal":"` + base64.StdEncoding.EncodeToString(make([]byte, size)) + `"}`
	}
	checkRules(t, &Package{}, `"environment":{"name":"node"}`, []rule{
		{`"environment":{"name":""}`, "environment.name"},
		{`"environment":{"namespace":"other"}`, "environment.namespace"},
		{`"deployment":` + literal(262144), ""},
		{`"deployment":` + literal(262145), "deployment.literal"},
		{`"source":` + literal(262145), "source.literal"},
		{`"deployment":{"type":"url","literal":"eA==","oci":{}}`, ""},
		{`"deployment":{"type":"zip"}`, "deployment.type"},
		{`"deployment":{"literal":"eA==","url":"https://example.com/a"}`, "deployment"},
		{`"deployment":{"url":"a.zip"}`, "deployment.url"},
		{`"deployment":{"checksum":{"type":"md5"}}`, "deployment.checksum.type"},
		{`"deployment":{"checksum":{"sum":"abcd"}}`, "deployment.checksum.sum"},
		{`"source":{"oci":{"image":"a"}}`, "source.oci"},
	})
}

func TestValidateFunction(t *testing.T) {
	const strategy = "InvokeStrategy.ExecutionStrategy."
	execution := func(members string) string { return `"InvokeStrategy":{"ExecutionStrategy":{` + members + `}}` }
	container := execution(`"ExecutorType":"container","MaxScale":1`)
	checkRules(t, &Function{}, `"environment":{"name":"node"}, "package":{"packageref":{"name":"a"}}`, []rule{
		{`"environment":{"name":""}`, "environment.name"},
		{`"package":{"packageref":{"name":""}}`, "package.packageref.name"},
		{`"package":{"packageref":{"namespace":"other"}}`, "package.packageref.namespace"},
		{`"secrets":[{"name":""}]`, "secrets[0].name"},
		{`"secrets":[{"name":"../a"}]`, "secrets[0].name"},
		{`"secrets":[{"name":"a","namespace":"other"}]`, "secrets[0].namespace"},
		{`"secrets":[{"name":"a","mountPath":"/etc"}]`, "secrets[0].mountPath"},
		{`"configmaps":[{"name":"a","mountPath":"b/../.."}]`, "configmaps[0].mountPath"},
		{`"configmaps":[{"name":"a","mountPath":"x"},{"name":"b","mountPath":"./x/"}]`, "configmaps[1].mountPath"},
		{`"configmaps":[{"name":"a","mountPath":"team/b"},{"name":"b"}]`, "configmaps[0].mountPath"},
		{`"env":[{"name":"A=B"}]`, "env[0].name"},
		{`"env":[{"name":"A"},{"name":"A"}]`, "env[1].name"},
		{`"env":[{"name":"FISSION_A"}]`, "env[0].name"},
		{`"env":[{"name":"LD_PRELOAD"}]`, "env[0].name"},
		{`"env":[{"name":"https_proxy"}]`, "env[0].name"},
		{`"env":[{"name":"A","value":"\u0000"}]`, "env[0].value"},
		{`"env":[{"name":"A","valueFrom":{}}]`, ""},
		{`"env":[{"name":"A","valueFrom":{"fieldRef":{"fieldPath":"spec.nodeName"}}}]`, "env[0].valueFrom"},
		{`"resources":{"requests":{"cpu":"2"},"limits":{"cpu":"1500m"}}`, "resources.requests[cpu]"},
		{`"resources":{"requests":{"cpu":"2"},"limits":{"cpu":"0"}}`, ""},
		{`"InvokeStrategy":{"StrategyType":"other"}`, "InvokeStrategy.StrategyType"},
		{execution(`"ExecutorType":"other"`), strategy + "ExecutorType"},
		{execution(`"ExecutorType":"newdeploy"`), strategy + "MaxScale"},
		{execution(`"MinScale":2`), ""},
		{execution(`"MinScale":2,"MaxScale":1`), strategy + "MinScale"},
		{execution(`"TargetCPUPercent":101`), strategy + "TargetCPUPercent"},
		{execution(`"SpecializationTimeout":-1`), strategy + "SpecializationTimeout"},
		{container, "podspec"},
		{container + `, "podspec":{}`, "podspec"},
		{container + `, "podspec":{"containers":[{"image":"a"}]}, "environment":{"name":""}`, ""},
		{`"functionTimeout":-1`, "functionTimeout"},
		{`"functionTimeout":9999999999`, "functionTimeout"},
		{`"idletimeout":-1`, "idletimeout"},
		{`"concurrency":-1`, "concurrency"},
		{`"requestsPerPod":-1`, "requestsPerPod"},
		{`"retainPods":-1`, "retainPods"},
		{`"provisionedConcurrency":{"target":-1}`, "provisionedConcurrency.target"},
		{`"streaming":{"protocol":"grpc"}`, "streaming.protocol"},
		{`"streaming":{"idleTimeoutSeconds":-1}`, "streaming.idleTimeoutSeconds"},
		{`"versioning":{"mode":"weekly"}`, "versioning.mode"},
		{`"versioning":{"retain":0}`, "versioning.retain"},
	})
}

func TestValidateEnvironment(t *testing.T) {
	checkRules(t, &Environment{}, `"version":3, "runtime":{"image":"node"}`, []rule{
		{`"version":0`, "version"},
		{`"version":4`, "version"},
		{`"runtime":{"image":""}`, "runtime.image"},
		{`"runtime":{"container":{"env":[{"name":""}]}}`, "runtime.container.env[0].name"},
		{`"poolsize":-1`, "poolsize"},
		{`"allowedFunctionsPerContainer":"two"`, "allowedFunctionsPerContainer"},
		{`"terminationGracePeriod":-1`, "terminationGracePeriod"},
		{`"resources":{"requests":{"memory":"1Gi"},"limits":{"memory":"1G"}}`, "resources.requests[memory]"},
	})
}

func TestValidateHTTPTrigger(t *testing.T) {
	weights := func(members string) string {
		return `"functionref":{"type":"function-weights","functionweights":{` + members + `}}`
	}
	checkRules(t, &HTTPTrigger{}, `"relativeurl":"/a", "functionref":{"name":"a"}`, []rule{
		{`"relativeurl":"/"`, ""},
		{`"relativeurl":"/a/{b:c?}"`, ""},
		{`"relativeurl":"/fission-functions"`, ""},
		{`"relativeurl":""`, "relativeurl"},
		{`"relativeurl":"a"`, "relativeurl"},
		{`"relativeurl":"/{a"`, "relativeurl"},
		{`"relativeurl":"/a?b"`, "relativeurl"},
		{`"relativeurl":"/a/../b"`, "relativeurl"},
		{`"relativeurl":"/readyz"`, "relativeurl"},
		{`"relativeurl":"/fission-function/a"`, "relativeurl"},
		{`"prefix":"/", "relativeurl":"unused"`, ""},
		{`"prefix":"/fission-function"`, "prefix"},
		{`"prefix":"/{a}"`, "prefix"},
		{`"host":"https://example.com"`, "host"},
		{`"method":"get"`, "method"},
		{`"methods":["GET",""]`, "methods[1]"},
		{`"invocationMode":"later"`, "invocationMode"},
		{`"routeConfig":{"provider":"mesh"}`, "routeConfig.provider"},
		{`"functionref":{"name":""}`, "functionref.name"},
		{`"functionref":{"type":"label"}`, "functionref.type"},
		{`"functionref":{"alias":"a","version":"b"}`, "functionref.version"},
		{`"functionref":{"functionweights":{"a":1}}`, "functionref.functionweights"},
		{`"functionref":{"type":"function-weights","functionweights":{"a":1},"alias":"b"}`, "functionref.type"},
		{weights(`"a":0,"b":3`), ""},
		{weights(`"a":0`), "functionref.functionweights"},
		{weights(`"a":-1,"b":3`), "functionref.functionweights[a]"},
		{weights(`"A":1`), "functionref.functionweights[A]"},
		{`"corsConfig":{"allowOrigins":["*","http://example.com:80"]}`, ""},
		{`"corsConfig":{"allowOrigins":["*"],"allowCredentials":true}`, "corsConfig.allowCredentials"},
		{`"corsConfig":{"allowOrigins":["https://example.com/"]}`, "corsConfig.allowOrigins[0]"},
		{`"corsConfig":{"allowMethods":["FETCH"]}`, "corsConfig.allowMethods[0]"},
		{`"corsConfig":{"maxAge":"600"}`, "corsConfig.maxAge"},
	})
}

func TestValidateTimeTrigger(t *testing.T) {
	checkRules(t, &TimeTrigger{}, `"cron":"*/5 * * * *", "functionref":{"name":"a"}`, []rule{
		{`"cron":"30 */5 * * * *"`, ""},
		{`"cron":"@every 90s"`, ""},
		{`"cron":"CRON_TZ=UTC @daily"`, ""},
		{`"cron":""`, "cron"},
		{`"cron":"60 * * * *"`, "cron"},
		{`"cron":"TZ=UTC"`, "cron"},
		{`"method":"FETCH"`, "method"},
		{`"functionref":{"type":"function-weights","functionweights":{"a":1}}`, "functionref.type"},
	})
}

func TestValidateMessageQueueTrigger(t *testing.T) {
	checkRules(t, &MessageQueueTrigger{}, `"topic":"a.b-c_D", "functionref":{"name":"a"}`, []rule{
		{`"topic":""`, "topic"},
		{`"topic":"` + strings.Repeat("a", 250) + `"`, "topic"},
		{`"respTopic":"a b"`, "respTopic"},
		{`"errorTopic":"a.*"`, "errorTopic"},
		{`"maxRetries":-1`, "maxRetries"},
		{`"mqtkind":"other"`, "mqtkind"},
		{`"functionref":{"name":""}`, "functionref.name"},
	})
}

func TestValidateKubernetesWatchTrigger(t *testing.T) {
	checkRules(t, &KubernetesWatchTrigger{}, `"type":"POD", "functionref":{"name":"a"}`, []rule{
		{`"type":""`, "type"},
		{`"namespace":"other"`, "namespace"},
		{`"labelselector":{"a b":"c"}`, "labelselector"},
		{`"functionref":{"name":""}`, "functionref.name"},
	})
}

func TestValidateCanaryConfig(t *testing.T) {
	checkRules(t, &CanaryConfig{}, `"trigger":"a", "newfunction":"b", "oldfunction":"c"`, []rule{
		{`"trigger":""`, "trigger"},
		{`"newfunction":"B"`, "newfunction"},
		{`"oldfunction":""`, "oldfunction"},
		{`"newfunction":"c"`, "newfunction"},
		{`"weightincrement":101`, "weightincrement"},
		{`"failurethreshold":-1`, "failurethreshold"},
		{`"failureType":"latency"`, "failureType"},
		{`"duration":"0s"`, "duration"},
	})
}
