package types

import "testing"

func TestValidateInvocation(t *testing.T) {
	const topic = "invocation.onSuccess.topic"
	onSuccess := func(members string) string { return `"invocation":{"onSuccess":{` + members + `}}` }
	checkRules(t, &Function{}, `"environment":{"name":"node"}, "package":{"packageref":{"name":"a"}}`, []rule{
		{`"invocation":{"retry":{"maxAttempts":1000,"backoffBase":"1h"},"maxAge":"0s"}`, ""},
		{`"invocation":{"retry":{"maxAttempts":0}}`, "invocation.retry.maxAttempts"},
		{`"invocation":{"retry":{"backoffBase":"-1s"}}`, "invocation.retry.backoffBase"},
		{`"invocation":{"retry":{"backoffBase":"2s","backoffCap":"1s"}}`, "invocation.retry.backoffCap"},
		{`"invocation":{"maxAge":"-1s"}`, "invocation.maxAge"},
		{`"invocation":{"onFailure":{"function":{"name":"A"}}}`, "invocation.onFailure.function.name"},
		{onSuccess(``), ""},
		{onSuccess(`"topic":"done"`), ""},
		{onSuccess(`"topic":{"topic":"done","messageQueueType":"statestore"}`), ""},
		{onSuccess(`"topic":{},"function":{"name":"b"}`), ""},
		{onSuccess(`"topic":"done","function":{"name":"b"}`), "invocation.onSuccess"},
		{onSuccess(`"topic":"a b"`), topic},
		{onSuccess(`"topic":7`), topic},
		{onSuccess(`"topic":{"name":"done"}`), topic},
		{onSuccess(`"topic":{"topic":"done","messageQueueType":"kafka"}`), topic + ".messageQueueType"},
	})
}
