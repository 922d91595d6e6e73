package delivery

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"example.com/fission-bundle/types"
)

// Verdict says how an attempt ended, and whose fault that was.
type Verdict int

const (
	// Unreached means that the function certainly did not get the call: the router is away or full,
	// or the function does not exist or does not load.
	Unreached Verdict = iota
	// Interrupted means that the platform lost the call, which the function may have handled.
	Interrupted
	// Failed means that the function answered with other than 2xx, crashed or timed out.
	Failed
	// Succeeded means that it answered with 2xx.
	Succeeded
)

func (v Verdict) String() string {
	return [...]string{"unreached", "interrupted", "failed", "succeeded"}[v]
}

// Outcome is the result of an attempt.
type Outcome struct {
	Verdict Verdict
	// Err is nil only for a success.
	Err error
	// Failures counts the function's, this one included.
	Failures int
	// Trace has the headers that put what follows from the attempt in its trace.
	Trace http.Header

	// Status is zero if there was no reply.
	Status int
	Header http.Header
	Body   []byte
	// Truncated is set if the reply was longer than MaxReply.
	Truncated bool
}

func judge(function string, reply *http.Response, body []byte) (Verdict, error) {
	if reply.Header.Get(types.HeaderRequestID) == "" { // The listener answered, not the router.
		return Unreached, fmt.Errorf("the router's listener answered %s: %.200s", reply.Status, strings.TrimSpace(string(body)))
	}
	var report types.InvocationError
	switch {
	case reply.Header.Get(types.HeaderComponent) != "" && json.Unmarshal(body, &report) == nil:
		return verdictOn(report.Reason), errors.New(report.Message)
	case reply.StatusCode/100 == 2:
		return Succeeded, nil
	}
	// Its body may quote a secret, and this goes into a status.
	return Failed, fmt.Errorf("function %q answered %s", function, reply.Status)
}

func verdictOn(reason string) Verdict {
	switch reason {
	case "function_timeout", "function_error", "route_not_found":
		return Failed
	case "client_disconnect", "instance_lost":
		return Interrupted
	}
	return Unreached
}
