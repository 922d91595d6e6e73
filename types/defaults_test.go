package types

import (
	"slices"
	"testing"
	"time"
)

func TestFunctionDefaults(t *testing.T) {
	type settings struct {
		executor            ExecutorType
		timeout, load, idle time.Duration
		slots, least, most  int
	}
	const minute, second = time.Minute, time.Second
	execution := func(members string) string { return `"InvokeStrategy":{"ExecutionStrategy":{` + members + `}}` }
	for _, c := range []struct {
		spec string
		want settings
	}{
		{``, settings{"poolmgr", minute, 2 * minute, 2 * minute, 1, 0, 500}},
		{`"functionTimeout":5, "idletimeout":0, "requestsPerPod":4, ` + execution(`"SpecializationTimeout":9`),
			settings{"poolmgr", 5 * second, 9 * second, 0, 4, 0, 500}},
		{`"onceOnly":true, "requestsPerPod":4`, settings{"poolmgr", minute, 2 * minute, 2 * minute, 1, 0, 500}},
		{execution(`"ExecutorType":"newdeploy","MinScale":2,"MaxScale":7`), settings{"newdeploy", minute, 2 * minute, 2 * minute, 1, 2, 7}},
		{`"concurrency":3, ` + execution(`"MinScale":5,"MaxScale":7`), settings{"poolmgr", minute, 2 * minute, 2 * minute, 1, 3, 3}},
		{`"provisionedConcurrency":{"target":4}, ` + execution(`"MinScale":2`), settings{"poolmgr", minute, 2 * minute, 2 * minute, 1, 4, 500}},
	} {
		var s FunctionSpec
		decode(t, "{"+c.spec+"}", &s)
		got := settings{s.Executor(), s.Timeout(), s.LoadTimeout(), s.IdleLifetime(), s.SlotsPerInstance(), s.MinInstances(), s.MaxInstances()}
		if got != c.want {
			t.Errorf("{%s}: got %+v, want %+v", c.spec, got, c.want)
		}
	}
}

func TestEnvironmentDefaults(t *testing.T) {
	for _, c := range []struct {
		spec  string
		warm  int
		grace time.Duration
	}{
		{`{"version":3}`, 0, 90 * time.Second},
		{`{"version":3, "poolsize":5, "terminationGracePeriod":0}`, 5, 0},
		{`{"version":2, "poolsize":5, "terminationGracePeriod":7}`, 3, 7 * time.Second},
	} {
		var s EnvironmentSpec
		decode(t, c.spec, &s)
		if s.WarmInstances() != c.warm || s.GracePeriod() != c.grace {
			t.Errorf("%s: got %d warm and %v of grace, want %d and %v", c.spec, s.WarmInstances(), s.GracePeriod(), c.warm, c.grace)
		}
	}
}

func TestAllMethodsLeavesTheSpecAlone(t *testing.T) {
	s := HTTPTriggerSpec{Method: "GET", Methods: []string{"PUT", "GET", "DELETE"}}
	if got := s.AllMethods(); !slices.Equal(got, []string{"DELETE", "GET", "PUT"}) || s.Methods[0] != "PUT" {
		t.Errorf("got %v, and Methods is now %v", got, s.Methods)
	}
}

func TestReferenceTypeDecidesTheNames(t *testing.T) {
	for kind, want := range map[FunctionReferenceType][]string{"": {"a"}, ReferenceByName: {"a"}, ReferenceByWeights: {"b", "c"}} {
		r := FunctionReference{Type: kind, Name: "a", FunctionWeights: map[string]int{"c": 1, "b": 0}}
		if got := r.Names(); !slices.Equal(got, want) {
			t.Errorf("type %q: got %v, want %v", kind, got, want)
		}
	}
}
