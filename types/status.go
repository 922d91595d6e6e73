package types

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Status is what the platform reports about any resource.
type Status struct {
	// ObservedGeneration is the generation that the conditions describe.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Types of condition.
const (
	// ConditionReady says whether the resource can do its job. Every kind has it.
	ConditionReady = "Ready"
	// ConditionPackageReady says whether a function's package has code to run.
	ConditionPackageReady = "PackageReady"
	// ConditionBuildSucceeded is present on a package that is built from source. It is unknown until
	// the build ends.
	ConditionBuildSucceeded = "BuildSucceeded"
	// ConditionRouteAdmitted says whether an HTTP trigger is in the route table.
	ConditionRouteAdmitted = "RouteAdmitted"
	// ConditionInstancesHealthy is present, and false, while a function that serves can get no more
	// instances, or from when one is killed for its use of memory until what it runs is changed.
	ConditionInstancesHealthy = "InstancesHealthy"
	// ConditionIngressReady says whether an HTTP trigger that asks for an Ingress has it.
	ConditionIngressReady = "IngressReady"
	// ConditionFieldsIgnored is present, and true, while the spec sets fields that have no effect.
	// Its message names them.
	ConditionFieldsIgnored = "FieldsIgnored"
)

// Reasons that conditions give.
const (
	// ReasonAvailable accompanies a condition that is as it should be.
	ReasonAvailable = "Available"
	// ReasonInvalid means that the stored object does not pass validation.
	ReasonInvalid = "Invalid"
	// ReasonUnsupported means that the object asks for something this platform cannot do.
	ReasonUnsupported = "Unsupported"
	// ReasonEnvironmentNotFound means that a function's environment does not exist.
	ReasonEnvironmentNotFound = "EnvironmentNotFound"
	// ReasonPackageNotFound means that a function's package does not exist.
	ReasonPackageNotFound = "PackageNotFound"
	// ReasonNoDeployment means that a package has no deployment archive.
	ReasonNoDeployment = "NoDeployment"
	// ReasonBuildPending means that no builder manager has taken up a build yet.
	ReasonBuildPending = "BuildPending"
	// ReasonBuildQueued means that a build waits for others to end.
	ReasonBuildQueued = "BuildQueued"
	// ReasonBuildWaiting means that a build waits for something that a person must supply, such as a builder.
	ReasonBuildWaiting = "BuildWaiting"
	// ReasonBuilding means that a build is under way.
	ReasonBuilding = "Building"
	// ReasonBuildFailed means that a package's source could not be built.
	ReasonBuildFailed = "BuildFailed"
	// ReasonRuntimeUnavailable means that an environment's runtime cannot be started.
	ReasonRuntimeUnavailable = "RuntimeUnavailable"
	// ReasonImagePullFailed means that a cluster cannot get the image of a pod.
	ReasonImagePullFailed = "ImagePullFailed"
	// ReasonUnschedulable means that no node of a cluster can take a pod.
	ReasonUnschedulable = "Unschedulable"
	// ReasonQuotaExceeded means that a namespace's quota has no room for a pod.
	ReasonQuotaExceeded = "QuotaExceeded"
	// ReasonOOMKilled means that an instance was killed for using too much memory.
	ReasonOOMKilled = "OOMKilled"
	// ReasonLoadFailed means that the runtime could not load a function's code.
	ReasonLoadFailed = "LoadFailed"
	// ReasonFunctionNotFound means that a trigger refers to a function that does not exist.
	ReasonFunctionNotFound = "FunctionNotFound"
	// ReasonRouteConflict means that an older HTTP trigger has the same method, host and path.
	ReasonRouteConflict = "RouteConflict"
	// ReasonIngressFailed means that an HTTP trigger's Ingress could not be made as it asks.
	ReasonIngressFailed = "IngressFailed"
)
