package types

import (
	"cmp"
	"net/url"
	"strings"
	"time"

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
	// Cron has five fields, or six with seconds first, or is a descriptor such as @hourly. It is in
	// UTC unless it begins with a zone, such as CRON_TZ=Europe/Paris.
	Cron              string            `json:"cron"`
	FunctionReference FunctionReference `json:"functionref"`
	// Method is POST unless set.
	Method string `json:"method,omitempty"`
	// Subpath is / unless set. It may have a query.
	Subpath string `json:"subpath,omitempty"`
	// DeadlineSeconds is how late a run may start: an hour unless set.
	DeadlineSeconds int `json:"deadlineSeconds,omitempty"`
	// Overlap is allow, skip or wait. It is allow unless set.
	Overlap OverlapPolicy `json:"overlap,omitempty"`
}

// OverlapPolicy says what becomes of a run that is due while an earlier one is going.
type OverlapPolicy string

// The overlap policies.
const (
	// OverlapAllow starts it.
	OverlapAllow OverlapPolicy = "allow"
	// OverlapSkip leaves it out.
	OverlapSkip OverlapPolicy = "skip"
	// OverlapWait starts it when the earlier one ends.
	OverlapWait OverlapPolicy = "wait"
)

// Deadline is how late a run may start.
func (s *TimeTriggerSpec) Deadline() time.Duration {
	return cmp.Or(time.Duration(s.DeadlineSeconds)*time.Second, time.Hour)
}

// TimeTriggerStatus says whether the trigger fires.
type TimeTriggerStatus struct {
	Status     `json:",inline"`
	Deliveries `json:",inline"`
	// Ledger is absent until a timer has taken the trigger up.
	Ledger *TimerLedger `json:"ledger,omitempty"`
}

// TimerLedger is where timers agree on which of a trigger's times have been dealt with. Only they write it.
type TimerLedger struct {
	// Version is that of the ledger's format.
	Version int `json:"version"`
	// Cron is the schedule that the times below belong to.
	Cron string `json:"cron"`
	// Since is when that took effect. An @every schedule counts from it.
	Since metav1.Time `json:"since"`
	// Through is how far the schedule has been followed. The next time comes after it.
	Through metav1.Time `json:"through"`
	// Latest is the last time that came due.
	Latest metav1.Time `json:"latest,omitzero"`
	// Waiting is set while the run of Latest is still to be claimed.
	Waiting bool `json:"waiting,omitempty"`
	// Runs are claimed, and have not ended.
	Runs []TimerRun `json:"runs,omitempty"`
}

// TimerRun is a call that a timer is making.
type TimerRun struct {
	// Time is when it was due.
	Time metav1.Time `json:"time"`
	// Claim is a random text by which the timer knows it for its own.
	Claim string `json:"claim"`
	// Renewals goes up for as long as the timer lives.
	Renewals int `json:"renewals,omitempty"`
}

// ReasonNeverFires means that a schedule names only dates that do not exist, such as February 30.
const ReasonNeverFires = "NeverFires"

// Observed implements [Resource].
func (t *TimeTrigger) Observed() *Status { return &t.Status.Status }

// Validate implements [Resource].
func (t *TimeTrigger) Validate() field.ErrorList {
	c, spec := check(t)
	if _, err := t.Spec.Schedule(time.Time{}); err != nil {
		c.invalid(spec.Child("cron"), t.Spec.Cron, err.Error())
	}
	c.singleFunction(spec.Child("functionref"), &t.Spec.FunctionReference)
	c.method(spec.Child("method"), t.Spec.Method)
	if _, err := url.ParseRequestURI("/" + t.Spec.Subpath); err != nil || strings.ContainsAny(t.Spec.Subpath, " #") {
		c.invalid(spec.Child("subpath"), t.Spec.Subpath, "must be a path and perhaps a query, escaped as in a URL, such as /a%20b?c=d")
	}
	c.count(spec.Child("deadlineSeconds"), t.Spec.DeadlineSeconds)
	oneOf(c, spec.Child("overlap"), t.Spec.Overlap, OverlapAllow, OverlapSkip, OverlapWait)
	return c.errs
}
