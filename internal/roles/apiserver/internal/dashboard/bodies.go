package dashboard

// The bodies of the dashboard's routes, for the OpenAPI document.
type (
	// FunctionRow is a function in the overview.
	FunctionRow = functionRow
	// FunctionFacts is the head of a function's page.
	FunctionFacts = functionFacts
	// TriggerRow is a trigger of any kind.
	TriggerRow = triggerRow
	// BuildFacts is the latest build of a function's package.
	BuildFacts = buildFacts
	// CallForm is a request for a function.
	CallForm = callForm
	// CallResult is its reply.
	CallResult = callResult
)
