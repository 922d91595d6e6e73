package types

import (
	"strings"

	"github.com/robfig/cron/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// TimeTrigger calls a function on a schedule.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=tt,categories=fission
// +kubebuilder:printcolumn:name=Cron,type=string,JSONPath=`.spec.cron`
// +kubebuilder:printcolumn:name=Function,type=string,JSONPath=`.spec.functionref.name`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Delivered,type=date,JSONPath=`.status.lastDelivery.time`
// +kubebuilder:printcolumn:name=Error,type=string,JSONPath=`.status.lastError.message`,priority=1
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type TimeTrigger struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              TimeTriggerSpec   `json:"spec"`
	Status            TimeTriggerStatus `json:"status,omitzero"`
}

// TimeTriggerSpec is a schedule and the call to make.
type TimeTriggerSpec struct {
	// Cron has five fields, or six with seconds first, or is a descriptor such as @hourly.
	Cron              string            `json:"cron"`
	FunctionReference FunctionReference `json:"functionref"`
	// Method is POST unless set.
	Method string `json:"method,omitempty"`
	// Subpath is / unless set.
	Subpath string `json:"subpath,omitempty"`
}

// TimeTriggerStatus says whether the trigger fires.
type TimeTriggerStatus struct {
	Status     `json:",inline"`
	Deliveries `json:",inline"`
}

// Observed implements [Resource].
func (t *TimeTrigger) Observed() *Status { return &t.Status.Status }

// Validate implements [Resource].
func (t *TimeTrigger) Validate() field.ErrorList {
	c, spec := check(t)
	c.schedule(spec.Child("cron"), t.Spec.Cron)
	c.singleFunction(spec.Child("functionref"), &t.Spec.FunctionReference)
	c.method(spec.Child("method"), t.Spec.Method)
	return c.errs
}

func (c *checker) schedule(at *field.Path, text string) {
	// The parser panics on a time zone that no space follows.
	if strings.Contains(text, "TZ=") && !strings.Contains(text, " ") {
		c.invalid(at, text, "a schedule must follow the time zone")
		return
	}
	parser := cron.NewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)
	if _, err := parser.Parse(text); err != nil {
		c.invalid(at, text, err.Error())
	}
}
