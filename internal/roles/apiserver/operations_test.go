package apiserver

import (
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/roles/apiserver/internal/dashboard"
	"example.com/fission-bundle/internal/surface/openapi"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

type (
	operation  = openapi.Operation
	parameters = []openapi.Parameter
	replies    = map[int]openapi.Body
)

// operations is the source of the OpenAPI document, and of docs/reference/rest.md.
func operations() []openapi.Group {
	return []openapi.Group{
		withPublicHeads(platformOperations()),
		resourceOperations[*types.Package](), resourceOperations[*types.Function](), resourceOperations[*types.Environment](),
		resourceOperations[*types.HTTPTrigger](), resourceOperations[*types.TimeTrigger](), resourceOperations[*types.MessageQueueTrigger](),
		resourceOperations[*types.KubernetesWatchTrigger](), resourceOperations[*types.CanaryConfig](),
		resourceOperations[*types.FunctionVersion](), resourceOperations[*types.FunctionAlias](),
		resourceOperations[*corev1.Secret](), secretValueOperations(), resourceOperations[*corev1.ConfigMap](),
		callOperations(), topicOperations(), archiveOperations(), logOperations(), withPublicHeads(dashboardOperations()),
	}
}

// withPublicHeads adds the HEAD that each public GET also takes, for probes.
func withPublicHeads(group openapi.Group) openapi.Group {
	for _, get := range group.Operations {
		if path, is := strings.CutPrefix(get.Route, "GET "); is && get.Public {
			head := operation{Route: "HEAD " + path, ID: get.ID + "Head", Summary: "As GET, with no body", Public: true, Replies: replies{}}
			for status := range get.Replies {
				head.Replies[status] = nil
			}
			group.Operations = append(group.Operations, head)
		}
	}
	return group
}

func okWith[T any]() replies { return replies{200: openapi.JSON[T]()} }

func plainText() openapi.Body { return openapi.As[string]("text/plain") }

func anyBytes() openapi.Body { return openapi.As[openapi.File]("*/*") }

func octets() openapi.Body { return openapi.As[openapi.File]("application/octet-stream") }

func textQuery(name, meaning string) openapi.Parameter { return openapi.Query(name, "string", meaning) }

func inNamespace(others ...openapi.Parameter) parameters {
	return append(parameters{textQuery("namespace", `The namespace; "default" unless given`)}, others...)
}

func inAnyNamespace(others ...openapi.Parameter) parameters {
	return append(parameters{textQuery("namespace", "Of a list: only this namespace; all unless given")}, others...)
}

func platformOperations() openapi.Group {
	function := textQuery("function", "Only this function")
	return openapi.Group{Name: "The platform", Operations: []operation{
		{Route: "GET /", ID: "getInfo", Summary: "Give the version, and the router's URL", Replies: okWith[wire.ServerInfo]()},
		{Route: "GET /healthz", ID: "getHealth", Summary: "Say that the process runs", Public: true, Replies: replies{200: plainText()}},
		{Route: "GET /readyz", ID: "getReadiness", Summary: "Say that the store answers", Public: true, Replies: replies{200: plainText()}},
		{Route: "GET /v2/apidocs.json", ID: "getOpenAPI", Summary: "Give the OpenAPI document", Replies: okWith[map[string]any]()},
		{Route: "GET /v2/checks", ID: "listChecks", Summary: "Check each part of the platform", Replies: okWith[[]wire.Check]()},
		{Route: "GET /v2/backup", ID: "takeBackup", Summary: "Give a backup of a standalone platform, as a tar.gz",
			Replies: replies{200: openapi.As[openapi.File]("application/gzip")}},
		{Route: "POST /v2/router/login", ID: "logInToRouter", Summary: "Exchange a password for a token that opens routes, if the router has a login",
			Body: openapi.JSON[wire.Login](), Replies: replies{201: openapi.JSON[wire.LoginToken]()}},
		{Route: "GET /v2/instances", ID: "listInstances", Summary: "List running instances",
			Parameters: inAnyNamespace(textQuery("environment", "Only this environment"), function), Replies: okWith[[]wire.Instance]()},
		{Route: "GET /v2/functions/{name}/pods", ID: "listFunctionPods", Summary: "List a function's instances as pods",
			Parameters: inNamespace(textQuery("functionNamespace", "Fission's name for namespace")), Replies: okWith[[]corev1.Pod]()},
		{Route: "GET /v2/environments/{name}/pods", ID: "listEnvironmentPods", Summary: "List an environment's instances as pods",
			Parameters: inNamespace(textQuery("environmentNamespace", "Fission's name for namespace")), Replies: okWith[[]corev1.Pod]()},
		{Route: "GET /v2/traffic", ID: "getTraffic", Summary: "Count recent calls",
			Parameters: inAnyNamespace(function, textQuery("window", "How far back: 5m unless given, and at most 1h")), Replies: okWith[wire.Traffic]()},
	}}
}

func listParameters() parameters {
	return inAnyNamespace(
		textQuery("labelSelector", "Only objects with these labels, as in Kubernetes"),
		textQuery("fieldSelector", "Only those with these fields: metadata.name, metadata.namespace, a function's spec.package.packageref.name, or target, a function that it calls"),
		openapi.Query("watch", "boolean", "Stream changes, one event a line"),
		textQuery("resourceVersion", "Of a watch: begin after this version, which a list gives in "+wire.HeaderResourceVersion),
	)
}

func listed[T any]() replies { return replies{200: openapi.JSON[[]T]().Or(openapi.JSON[wire.Event]())} }

func resourceOperations[T types.Object]() openapi.Group {
	kind := kinds.Of[T]()
	one, whole := kind.Path+"/{name}", openapi.JSON[T]()
	writing := parameters{
		textQuery("namespace", `Of a write: the namespace, if the body has none; "default" unless given`),
		openapi.Header("Prefer", wire.PreferObject+" makes the reply the whole object"),
	}
	written := openapi.JSON[metav1.ObjectMeta]().Or(whole)
	get := operation{Route: "GET " + one, ID: "get" + kind.Name, Summary: "Get one", Parameters: inNamespace(), Replies: okWith[T]()}
	if kind.Name == "Package" {
		get.Parameters, get.Replies = inNamespace(textQuery("raw", "With any value, give the bytes of the deployment literal")), replies{200: whole.Or(octets())}
	}
	status := operation{Route: "PUT " + one + "/status", ID: "update" + kind.Name + "Status", Summary: "Refuse, since it has no status"}
	if !kind.Native() {
		status.Summary, status.Parameters, status.Body, status.Replies = "Replace its status alone", writing, whole, replies{200: written}
	}
	return openapi.Group{Name: strings.ToUpper(kind.Noun[:1]) + kind.Nouns()[1:], Operations: []operation{
		{Route: "GET " + kind.Path, ID: "list" + kind.Name, Summary: "List or watch " + kind.Nouns(), Parameters: listParameters(), Replies: listed[T]()},
		{Route: "POST " + kind.Path, ID: "create" + kind.Name, Summary: "Create one", Parameters: writing, Body: whole, Replies: replies{201: written}},
		get,
		{Route: "PUT " + one, ID: "update" + kind.Name, Summary: "Replace all but its status", Parameters: writing, Body: whole, Replies: replies{200: written}},
		status,
		{Route: "DELETE " + one, ID: "delete" + kind.Name, Summary: "Delete it", Replies: replies{200: nil},
			Parameters: inNamespace(textQuery("uid", "Delete only if it has this UID"), textQuery("resourceVersion", "Delete only if it has this version"))},
		{Route: "GET " + one + "/live", ID: "await" + kind.Name, Summary: "Wait until requests see it as it is stored, or see its absence",
			Parameters: inNamespace(textQuery("timeout", "How long to wait; 30s unless given")), Replies: replies{200: whole, 204: nil}},
	}}
}

func secretValueOperations() openapi.Group {
	return openapi.Group{Name: "The values of secrets", Operations: []operation{
		{Route: "GET /v2/secretvalues", ID: "listSecretValues", Summary: "List or watch secrets with their values",
			Parameters: listParameters(), Replies: listed[corev1.Secret]()},
		{Route: "GET /v2/secretvalues/{name}", ID: "getSecretValues", Summary: "Get one with its values", Parameters: inNamespace(), Replies: okWith[corev1.Secret]()},
	}}
}

func callOperations() openapi.Group {
	const invoke, letter = "* /v2/invoke/{namespace}/{function}", "/v2/deadletters/{id}"
	headers := parameters{
		openapi.Header(wire.HeaderCallerAuthorization, "What the function gets as Authorization"),
		openapi.Header(wire.HeaderInvokeMode, "With async, the call is queued, and the reply is 202 with its invocationId"),
	}
	function := textQuery("function", "Only those of this function")
	return openapi.Group{Name: "Calls and dead letters", Operations: []operation{
		{Route: invoke, ID: "invoke", Summary: "Call a function, by any method", Parameters: headers, Body: anyBytes(), Replies: replies{0: anyBytes()}},
		{Route: invoke + "/{path}", ID: "invokePath", Summary: "Call it with a path, which may have slashes",
			Parameters: headers, Body: anyBytes(), Replies: replies{0: anyBytes()}},
		{Route: "GET /v2/invocations/{id}", ID: "getInvocation", Summary: "Say what has become of a queued call", Parameters: inNamespace(), Replies: okWith[wire.Invocation]()},
		{Route: "GET /v2/deadletters", ID: "listDeadLetters", Summary: "List the calls that were given up", Replies: okWith[wire.DeadLetters](),
			Parameters: inNamespace(function, openapi.Query("limit", "integer", "The most in a page: 100 unless given, and at most 1000"),
				openapi.Query("after", "integer", `The "next" of the page before`))},
		{Route: "DELETE /v2/deadletters", ID: "purgeDeadLetters", Summary: "Remove them for good",
			Parameters: inNamespace(function, openapi.Query("all", "boolean", "Must be true").Needed()), Replies: okWith[wire.Purged]()},
		{Route: "GET " + letter, ID: "getDeadLetter", Summary: "Get one, with its request", Parameters: inNamespace(), Replies: okWith[wire.DeadLetter]()},
		{Route: "DELETE " + letter, ID: "purgeDeadLetter", Summary: "Remove it for good", Parameters: inNamespace(), Replies: okWith[wire.Purged]()},
		{Route: "POST " + letter + "/redrive", ID: "redriveDeadLetter", Summary: "Queue it again", Parameters: inNamespace(), Replies: replies{202: openapi.JSON[wire.Accepted]()}},
	}}
}

func topicOperations() openapi.Group {
	const one = "/v2/topics/{topic}"
	return openapi.Group{Name: "Topics", Operations: []operation{
		{Route: "GET /v2/topics", ID: "listTopics", Summary: "List the built-in topics", Parameters: inAnyNamespace(), Replies: okWith[[]wire.Topic]()},
		{Route: "POST " + one, ID: "publish", Summary: "Publish a message", Body: anyBytes(), Replies: okWith[wire.Publication](),
			Parameters: inNamespace(openapi.Header(wire.HeaderIdempotencyKey, "A second message with this key within two minutes is not stored"))},
		{Route: "GET " + one, ID: "peekTopic", Summary: "Show messages, and consume none", Replies: okWith[[]wire.TopicMessage](),
			Parameters: inNamespace(openapi.Query("limit", "integer", "The most messages: 10 unless given, and at most 1000"),
				openapi.Query("from", "integer", "The sequence number to begin at; without it, the latest are shown"))},
		{Route: "DELETE " + one, ID: "deleteTopic", Summary: "Delete a topic, or if it has triggers, its messages", Replies: okWith[wire.TopicDeletion](),
			Parameters: inNamespace(openapi.Query("force", "boolean", "Also if it holds messages that have failed, or that a trigger has yet to handle"))},
	}}
}

func archiveOperations() openapi.Group {
	const one, fissions = "/v2/archives/{id}", "/proxy/storage/v1/archive"
	type upload = struct {
		File openapi.File `json:"uploadfile"`
	}
	type uploaded = struct {
		ID string `json:"id"`
	}
	id := textQuery("id", "The archive's SHA-256, in hexadecimal. An upload with other content is refused")
	return openapi.Group{Name: "Archives", Operations: []operation{
		{Route: "GET /v2/archives", ID: "listArchives", Summary: "List archives, and what uses each", Replies: okWith[[]depot.Entry]()},
		{Route: "POST /v2/archives", ID: "uploadArchive", Summary: "Store one", Parameters: parameters{id}, Body: octets(), Replies: replies{201: openapi.JSON[depot.Entry]()}},
		{Route: "GET " + one, ID: "downloadArchive", Summary: "Give its content", Replies: replies{200: octets()}},
		{Route: "HEAD " + one, ID: "probeArchive", Summary: "Say that it is stored, and start its grace period afresh", Replies: replies{200: nil}},
		{Route: "POST " + one + "/keep", ID: "keepArchive", Summary: "Describe it, and start its grace period afresh", Replies: okWith[depot.Entry]()},
		{Route: "DELETE " + one, ID: "deleteArchive", Summary: "Delete it, unless it is in use", Replies: replies{200: nil}},
		{Route: "GET " + fissions, ID: "getFissionArchive", Summary: "Fission's download, or with no id, its list",
			Parameters: parameters{id}, Replies: replies{200: octets().Or(openapi.JSON[[]string]())}},
		{Route: "POST " + fissions, ID: "uploadFissionArchive", Summary: "Fission's upload", Parameters: parameters{openapi.Header("X-File-Size", "The archive's size in bytes")},
			Body: openapi.As[upload]("multipart/form-data"), Replies: okWith[uploaded]()},
		{Route: "HEAD " + fissions, ID: "probeFissionArchive", Summary: "Fission's test for an archive", Parameters: parameters{id.Needed()}, Replies: replies{200: nil}},
		{Route: "DELETE " + fissions, ID: "deleteFissionArchive", Summary: "Fission's deletion", Parameters: parameters{id.Needed()}, Replies: replies{200: nil}},
	}}
}

func logOperations() openapi.Group {
	return openapi.Group{Name: "Logs", Operations: []operation{
		{Route: "GET /v2/functions/{name}/logs", ID: "readLogs", Summary: "Read a page of a function's log", Replies: okWith[wire.LogPage](), Parameters: inNamespace(
			textQuery("instance", "Only lines of this instance"), textQuery("requestId", "Only lines of this request"),
			textQuery("contains", "Only lines with this text"), textQuery("since", "Only lines from this time on, or of this duration up to now"),
			openapi.Query("last", "integer", "Begin this many lines before the end"), textQuery("cursor", "Go on after the page that gave it"),
			textQuery("wait", "With a cursor, how long to wait for a line: at most "+wire.MaxLogWait.String()),
		)},
		{Route: "POST /proxy/logs/{name}", ID: "readPlainLogs", Summary: "Give its last 1,000 lines", Parameters: inNamespace(), Replies: replies{200: plainText()}},
		{Route: "POST /proxy/{dbType}", ID: "queryLogs", Summary: "Answer Fission's queries as InfluxDB 1.x does; dbType is influxdb", Replies: okWith[map[string]any](),
			Parameters: parameters{textQuery("db", "fissionFunctionLog"), textQuery("q", "The query"), textQuery("params", "Its values, as a JSON object")}},
	}}
}

func dashboardOperations() openapi.Group {
	const one = "/v2/dashboard/functions/{name}"
	type session = struct {
		Session string    `json:"session"`
		Expires time.Time `json:"expires"`
	}
	return openapi.Group{Name: "The dashboard", Operations: []operation{
		{Route: "GET /dashboard", ID: "findDashboard", Summary: "Redirect to the page", Public: true, Replies: replies{302: nil}},
		{Route: "GET /dashboard/", ID: "getDashboard", Summary: "Give the page", Public: true, Replies: replies{200: openapi.As[string]("text/html")}},
		{Route: "GET /dashboard/{file}", ID: "getDashboardFile", Summary: "Give one of its files", Public: true, Replies: replies{200: anyBytes()}},
		{Route: "POST /v2/dashboard/tickets", ID: "issueTicket", Summary: "Issue a ticket that signs one browser in", Replies: replies{201: openapi.JSON[wire.Ticket]()}},
		{Route: "POST /v2/dashboard/sessions", ID: "openSession", Summary: "Exchange a ticket, sent in place of the token, for a session",
			Replies: replies{201: openapi.JSON[session]()}},
		{Route: "GET /v2/dashboard/functions", ID: "viewFunctions", Summary: "List all functions with their state", Replies: okWith[[]dashboard.FunctionRow]()},
		{Route: "GET " + one, ID: "viewFunction", Summary: "Give a function's main settings", Parameters: inNamespace(), Replies: okWith[dashboard.FunctionFacts]()},
		{Route: "GET " + one + "/triggers", ID: "viewTriggers", Summary: "List its triggers of all kinds", Parameters: inNamespace(), Replies: okWith[[]dashboard.TriggerRow]()},
		{Route: "GET " + one + "/build", ID: "viewBuild", Summary: "Give its package's build", Parameters: inNamespace(), Replies: okWith[dashboard.BuildFacts]()},
		{Route: "POST " + one + "/call", ID: "callFromForm", Summary: "Call it, with the request and the reply as JSON",
			Parameters: inNamespace(), Body: openapi.JSON[dashboard.CallForm](), Replies: okWith[dashboard.CallResult]()},
	}}
}
