package types

import (
	"cmp"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Function is an entry point in a package, with the rules for running it.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=fn,categories=fission
// +kubebuilder:printcolumn:name=Environment,type=string,JSONPath=`.spec.environment.name`
// +kubebuilder:printcolumn:name=Package,type=string,JSONPath=`.spec.package.packageref.name`,priority=1
// +kubebuilder:printcolumn:name=Executor,type=string,JSONPath=`.spec.InvokeStrategy.ExecutionStrategy.ExecutorType`
// +kubebuilder:printcolumn:name=Serving,type=string,JSONPath=`.status.serving.version`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type Function struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              FunctionSpec   `json:"spec"`
	Status            FunctionStatus `json:"status,omitzero"`
}

// FunctionSpec says what a function runs and how it scales. Its methods apply the defaults.
type FunctionSpec struct {
	Environment EnvironmentReference   `json:"environment"`
	Package     FunctionPackageRef     `json:"package"`
	Secrets     []MountReference       `json:"secrets,omitempty"`
	ConfigMaps  []MountReference       `json:"configmaps,omitempty"`
	Env         []corev1.EnvVar        `json:"env,omitempty"`
	EnvFrom     []corev1.EnvFromSource `json:"envFrom,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +kubebuilder:validation:Type=object
	Resources      corev1.ResourceRequirements `json:"resources,omitzero"`
	InvokeStrategy InvokeStrategy              `json:"InvokeStrategy,omitzero"`
	// FunctionTimeout is in seconds.
	FunctionTimeout int `json:"functionTimeout,omitempty"`
	// IdleTimeout is in seconds.
	IdleTimeout *int `json:"idletimeout,omitempty"`
	// Concurrency limits instances, not requests.
	Concurrency int `json:"concurrency,omitempty"`
	// RequestsPerPod is how many requests an instance takes at once.
	RequestsPerPod int `json:"requestsPerPod,omitempty"`
	// OnceOnly gives every request an instance of its own.
	OnceOnly bool `json:"onceOnly,omitempty"`
	// RetainPods is how many instances are spared when idle.
	RetainPods int `json:"retainPods,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +kubebuilder:validation:Type=object
	PodSpec *corev1.PodSpec `json:"podspec,omitempty"`

	Streaming              *Streaming              `json:"streaming,omitempty"`
	ProvisionedConcurrency *ProvisionedConcurrency `json:"provisionedConcurrency,omitempty"`
	Versioning             *Versioning             `json:"versioning,omitempty"`
	Invocation             *Invocation             `json:"invocation,omitempty"`
	State                  *State                  `json:"state,omitempty"`
	Tool                   *Tool                   `json:"tool,omitempty"`
}

// FunctionStatus says whether a function can serve, and if not, why.
type FunctionStatus struct {
	Status `json:",inline"`
	// Serving is what takes the function's calls. While ConditionUpToDate is not true, that is not the stored spec.
	Serving Serving `json:"serving,omitzero"`
	// Revision is a digest of what the stored spec, with all that it refers to, would run.
	Revision string `json:"revision,omitempty"`
}

// Serving is the last revision of a function that went live.
type Serving struct {
	// Version names a FunctionVersion.
	Version  string `json:"version,omitempty"`
	Revision string `json:"revision,omitempty"`
	// Environment is how its environment started runtimes, which serves on if a later way does not work.
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +kubebuilder:validation:Type=object
	Environment *EnvironmentSpec `json:"environment,omitempty"`
}

// FunctionPackageRef is a package and an entry point in it.
type FunctionPackageRef struct {
	PackageRef PackageRef `json:"packageref"`
	// FunctionName is the entry point. Each runtime reads it in its own way.
	FunctionName string `json:"functionName,omitempty"`
}

// PackageRef names a package in the function's namespace.
type PackageRef struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
	// ResourceVersion pins nothing: a function always runs its package's current code.
	ResourceVersion string `json:"resourceversion,omitempty"`
}

// MountReference names a secret or config map in the function's namespace.
type MountReference struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
	// MountPath replaces namespace/name below the root that its files appear in.
	MountPath string `json:"mountPath,omitempty"`
}

// InvokeStrategy wraps the execution strategy.
type InvokeStrategy struct {
	ExecutionStrategy ExecutionStrategy `json:"ExecutionStrategy"`
	// StrategyType is empty or "execution".
	StrategyType string `json:"StrategyType,omitempty"`
}

// ExecutionStrategy bounds the number of a function's instances.
type ExecutionStrategy struct {
	ExecutorType ExecutorType `json:"ExecutorType,omitempty"`
	MinScale     int          `json:"MinScale"`
	// MaxScale of 0 leaves the limit to Concurrency.
	MaxScale         int `json:"MaxScale"`
	TargetCPUPercent int `json:"TargetCPUPercent,omitempty"`
	// SpecializationTimeout is in seconds.
	SpecializationTimeout int `json:"SpecializationTimeout,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Metrics []autoscalingv2.MetricSpec `json:"hpaMetrics,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	// +kubebuilder:validation:Type=object
	Behavior *autoscalingv2.HorizontalPodAutoscalerBehavior `json:"hpaBehavior,omitempty"`
}

// ExecutorType is Fission's name for a way of running a function.
type ExecutorType string

// The executor types.
const (
	ExecutorPoolManager ExecutorType = "poolmgr"
	ExecutorNewDeploy   ExecutorType = "newdeploy"
	ExecutorContainer   ExecutorType = "container"
)

// Observed implements [Resource].
func (f *Function) Observed() *Status { return &f.Status.Status }

// Executor is the executor type: the pool manager unless set.
func (s *FunctionSpec) Executor() ExecutorType {
	return cmp.Or(s.InvokeStrategy.ExecutionStrategy.ExecutorType, ExecutorPoolManager)
}

// Timeout is how long the function may take to begin its reply: a minute unless set.
func (s *FunctionSpec) Timeout() time.Duration { return seconds(cmp.Or(s.FunctionTimeout, 60)) }

// LoadTimeout is how long the code may take to load: two minutes unless set.
func (s *FunctionSpec) LoadTimeout() time.Duration {
	return seconds(cmp.Or(s.InvokeStrategy.ExecutionStrategy.SpecializationTimeout, 120))
}

// IdleLifetime is how long an unused instance is kept: two minutes unless set.
func (s *FunctionSpec) IdleLifetime() time.Duration {
	if s.IdleTimeout == nil {
		return 2 * time.Minute
	}
	return seconds(*s.IdleTimeout)
}

// SlotsPerInstance is how many requests an instance takes at once: one unless set.
func (s *FunctionSpec) SlotsPerInstance() int {
	if s.OnceOnly {
		return 1
	}
	return cmp.Or(s.RequestsPerPod, 1)
}

// MaxInstances is the lower of Concurrency, which is 500 unless set, and MaxScale.
func (s *FunctionSpec) MaxInstances() int {
	limit := cmp.Or(s.Concurrency, 500)
	return min(limit, cmp.Or(s.InvokeStrategy.ExecutionStrategy.MaxScale, limit))
}

// MinInstances is how many instances run even with no requests.
func (s *FunctionSpec) MinInstances() int {
	least := s.InvokeStrategy.ExecutionStrategy.MinScale
	if s.ProvisionedConcurrency != nil {
		least = max(least, s.ProvisionedConcurrency.Target)
	}
	return min(least, s.MaxInstances())
}

// RetainedVersions is how many of the newest versions are kept, beside those in use: ten unless set.
func (s *FunctionSpec) RetainedVersions() int {
	if s.Versioning == nil || s.Versioning.Retain == nil {
		return 10
	}
	return max(1, *s.Versioning.Retain)
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }
