package mirror

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/types"
)

// Assessment is what a role has to say about an object.
type Assessment[T types.Resource] struct {
	// Object is the state that the role last applied.
	Object     T
	Conditions []metav1.Condition
	// Amend, if set, fills in the rest of the status, on a copy.
	Amend func(T)
}

// Reporter writes the statuses of one kind in the background, so that no request waits for the
// store. It writes only what differs.
type Reporter[T types.Resource] struct {
	list   *Worklist
	assess func(Key) *Assessment[T]
}

// NewReporter returns a reporter that asks assess what to write. It returns nil for "nothing now".
func NewReporter[T types.Resource](m *Mirror, assess func(Key) *Assessment[T]) *Reporter[T] {
	r := &Reporter[T]{assess: assess}
	r.list = NewWorklist(m, "write a status", r.report)
	return r
}

// Review has an object assessed soon. A role calls it for each state that it applies, the results
// of its own writes included, and whenever its opinion may have changed.
func (r *Reporter[T]) Review(key Key) { r.list.Add(key) }

// Run writes statuses until ctx ends. It may then be called again.
func (r *Reporter[T]) Run(ctx context.Context) { r.list.Run(ctx) }

func (r *Reporter[T]) report(ctx context.Context, key Key) error {
	assessment := r.assess(key)
	if assessment == nil {
		return nil
	}
	object := assessment.Object.DeepCopyObject().(T)
	status := types.Status{ObservedGeneration: object.GetGeneration()}
	for _, condition := range assessment.Conditions {
		condition.ObservedGeneration = object.GetGeneration()
		condition.LastTransitionTime = metav1.Now()
		if was := meta.FindStatusCondition(object.Observed().Conditions, condition.Type); was != nil && was.Status == condition.Status {
			condition.LastTransitionTime = was.LastTransitionTime
		}
		status.Conditions = append(status.Conditions, condition)
	}
	*object.Observed() = status
	if assessment.Amend != nil {
		assessment.Amend(object)
	}
	if equality.Semantic.DeepEqual(object, assessment.Object) {
		return nil
	}
	_, err := client.Of[T](r.list.mirror.client, key.Namespace).UpdateStatus(ctx, object)
	return err
}

// Problem is why a condition is false.
type Problem struct {
	Reason, Message string
}

// Invalid is the problem of an object that fails validation, or nil. Roles check what they read,
// since not every object comes through the apiserver.
func Invalid(object types.Resource) *Problem {
	if err := object.Validate().ToAggregate(); err != nil {
		return &Problem{types.ReasonInvalid, err.Error()}
	}
	return nil
}

// Condition is true unless there is a problem.
func Condition(conditionType string, problem *Problem) metav1.Condition {
	if problem == nil {
		return metav1.Condition{Type: conditionType, Status: metav1.ConditionTrue, Reason: types.ReasonAvailable}
	}
	// JSON would alter invalid UTF-8, and the stored message would then differ for ever.
	message := strings.ToValidUTF8(problem.Message, "\ufffd")
	return metav1.Condition{Type: conditionType, Status: metav1.ConditionFalse, Reason: problem.Reason, Message: message}
}
