package ingress

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

// Kubernetes lists bad annotations in a new order each time, for one.
func TestARouterLeavesAnothersWordsForAFailure(t *testing.T) {
	ours, theirs := &mirror.Problem{Message: "ours"}, &mirror.Problem{Message: "theirs"}
	p := &progress{tried: true, failure: ours}
	k := &Keeper{routes: map[mirror.Key]*progress{{}: p}}
	outcome := func(stored *mirror.Problem) *mirror.Problem {
		failure, _ := k.Outcome(&types.HTTPTrigger{Status: types.Status{
			Conditions: []metav1.Condition{mirror.Condition(types.ConditionIngressReady, stored)},
		}})
		return failure
	}
	testkit.Same(t, "just after an attempt", outcome(theirs), ours)
	testkit.Same(t, "once it has had its say", outcome(theirs), theirs)
	testkit.Same(t, "over a success", outcome(nil), ours)
	p.failure = nil
	testkit.Same(t, "after its own success", outcome(theirs), nil)
}
