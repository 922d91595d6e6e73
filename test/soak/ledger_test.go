package main

import (
	"io"
	"net/http"
	"testing"
	"time"

	"example.com/fission-bundle/internal/testkit"
)

func TestAFailureNeedsACause(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	write := func(began, ended int64, needs part) request {
		return request{needs: []part{needs}, began: at(began), ended: at(ended), err: io.EOF}
	}
	// A call's id is the instance that it reached.
	call := func(function, instance string, status int) request {
		return request{function: function, id: instance, began: at(31), ended: at(32), err: refusal{status: status}}
	}
	const crashed = http.StatusBadGateway
	for name, test := range map[string]struct {
		failures []request
		uncaused int
	}{
		"during, into and out of an outage": {[]request{write(11, 12, storage), write(9, 11, storage), write(19, 21, storage)}, 0},
		"before and after it":               {[]request{write(8, 9, storage), write(21, 22, storage)}, 2},
		"with no need of that part":         {[]request{write(11, 12, apiserver)}, 1},
		"what the killed instance held":     {[]request{call("fn", "a", crashed), call("fn", "", crashed)}, 0},
		"more than it can have held":        {[]request{call("fn", "a", crashed), call("fn", "a", crashed), call("fn", "", crashed)}, 1},
		"on two instances":                  {[]request{call("fn", "a", crashed), call("fn", "b", crashed)}, 1},
		"of another function":               {[]request{call("other", "a", crashed)}, 1},
		"not by a crash":                    {[]request{call("fn", "", http.StatusTooManyRequests)}, 1},
	} {
		l, v := newLedger(), newVerdict()
		l.outages = []*outage{
			{parts: []part{storage}, began: at(10), ended: at(20)},
			{victim: &function{name: "fn", slots: 2}, began: at(30), ended: at(40)},
		}
		l.failures = test.failures
		l.judge(v, func(id string) string { return id })
		testkit.Same(t, name, len(v.breaches[failuresCaused]), test.uncaused)
	}
}

func TestACheckThatExaminesNothingFails(t *testing.T) {
	v := newVerdict()
	for c := range v.examined {
		if _, err := v.report(); err == nil {
			t.Errorf("the report is good with no case of: %s", c)
		}
		v.judge(c, true, "")
	}
	_, err := v.report()
	testkit.Must(t, err)
}
