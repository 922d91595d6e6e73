package client_test

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

func callersOfAFunction(t *testing.T, s subject) {
	routes := s.HTTPTriggers("a")
	for name, target := range map[string]types.FunctionReference{
		"plain": {Name: "shop"},
		"split": {Type: types.ReferenceByWeights, FunctionWeights: map[string]int{"shop": 0, "till": 100}},
		"shop":  {Name: "shop-next"},
	} {
		trigger := route(name, "/"+name, "GET")
		trigger.Spec.FunctionReference = target
		create(t, routes, trigger)
	}
	for selector, want := range map[string]string{
		"target=shop": "a/plain a/split", "target==till": "a/split", "target!=shop": "a/shop", "target=shop,target!=till": "a/plain",
		"target=shop,metadata.name=plain": "a/plain", "target=GET": "", "target=": "",
	} {
		testkit.Same(t, selector, strings.Join(names(list(t, routes, metav1.ListOptions{FieldSelector: selector})), " "), want)
	}

	functions, toShop := s.Functions("a"), metav1.ListOptions{FieldSelector: "target=shop"}
	for name, invocation := range map[string]*types.Invocation{
		"shop": nil, "report": {OnFailure: &types.Destination{Function: &types.FunctionReference{Name: "shop"}}},
	} {
		fn := &types.Function{ObjectMeta: metav1.ObjectMeta{Name: name}}
		fn.Spec.Environment.Name, fn.Spec.Package.PackageRef.Name, fn.Spec.Invocation = "node", "code", invocation
		create(t, functions, fn)
	}
	testkit.Same(t, "functions with that destination", names(list(t, functions, toShop)), []string{"a/report"})
	refused(t, "Watch by target", errorOf(routes.Watch(t.Context(), toShop)), metav1.StatusReasonBadRequest)
	refused(t, "List of another kind by target", errorOf(s.Environments("a").List(t.Context(), toShop)), metav1.StatusReasonBadRequest)
}
