package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
)

// awaitSeries waits for a process's metrics to have these lines, in which F stands for a function's labels.
func (p *platform) awaitSeries(function string, lines ...string) {
	p.t.Helper()
	testkit.Eventually(p.t, func() error {
		all := get(p.Internal + "/metrics").body
		for _, line := range lines {
			line = strings.Replace(line, "F", fmt.Sprintf(`function_name=%q,function_namespace="default"`, function), 1)
			if !strings.Contains(all, "\n"+line+"\n") {
				return fmt.Errorf("there is no %s in:\n%s", line, all)
			}
		}
		return nil
	})
}

func (p *platform) askTraffic(query string) reply {
	request, err := http.NewRequest(http.MethodGet, p.APIServer+wire.TrafficPath+query, nil)
	testkit.Must(p.t, err)
	request.Header.Set("Authorization", "Bearer "+p.Token)
	return readReply(newClient().Do(request))
}

// awaitTraffic takes each function as "NAME CALLS/ERRORS".
func (p *platform) awaitTraffic(query string, want ...string) {
	p.t.Helper()
	testkit.Eventually(p.t, func() error {
		var traffic wire.Traffic
		var got []string
		answer := p.askTraffic(query)
		testkit.Must(p.t, json.Unmarshal([]byte(answer.body), &traffic))
		for _, fn := range traffic.Functions {
			got = append(got, fmt.Sprintf("%s %d/%d", fn.Name, fn.Summary.Calls, fn.Summary.Errors))
		}
		if answer.status != http.StatusOK || fmt.Sprint(got) != fmt.Sprint(want) {
			return fmt.Errorf("want %q; got %d %q", want, answer.status, got)
		}
		return nil
	})
}

func TestCallsAreCountedAcrossRouters(t *testing.T) {
	t.Parallel()
	a, poolManager := startApart(t)
	first, second, gate := a.startRouter(), a.startRouter(), newGate(t)
	a.createEnvironment()
	path := a.deploy("counted", "--concurrency", "1")
	a.deploy("uncalled")

	held := send(3, first.Router+path+gate.query)
	gate.await(1)
	first.awaitSeries("counted", "fission_function_queue_depth{F} 2", "fission_function_calls_in_flight{F} 1", "fission_router_poolmgr_connected 1")
	poolManager.awaitSeries("counted", `fission_function_instances{F,state="ready"} 1`, "fission_function_cold_starts_total{F} 1", "fission_poolmgr_routers 2",
		`fission_cold_start_duration_seconds_count{environment_name="node",environment_namespace="default",phase="load"} 1`,
		`fission_environment_runtimes{environment_name="node",environment_namespace="default",state="warm"} 1`)
	gate.open()
	pidsOf(t, 3, held)
	pidsOf(t, 5, send(5, second.Router+path))
	for _, role := range []*platform{first, second, poolManager} {
		if _, after, _ := strings.Cut(role.Output(), "msg=serving"); strings.Count(after, "\n") != 1 {
			t.Errorf("with all well, a role logs: %s", after)
		}
	}

	crash := get(second.Router + path + "act=crash")
	if crash.wantFailure(t, http.StatusBadGateway, "function_error"); !strings.Contains(crash.body, "fission fn logs --name counted") {
		t.Errorf("the error does not point to the log: %s", crash.body)
	}
	get(second.Router+"/metrics").wantFailure(t, http.StatusNotFound, "route_not_found")
	second.awaitSeries("counted", `fission_function_calls_total{code="200",F} 5`, `fission_function_calls_total{code="502",F} 1`,
		`fission_function_errors_total{code="502",F,reason="function_error"} 1`, "fission_function_duration_seconds_count{F} 6",
		`fission_router_unrouted_requests_total{reason="route_not_found"} 1`)
	poolManager.awaitSeries("counted", "fission_function_instance_failures_total{F} 1")

	get(second.Router + path).pid(t)
	testkit.Must(t, second.Stop()) // Its last calls go with its goodbye.
	a.awaitTraffic("", "counted 10/1")
	a.awaitTraffic("?function=uncalled")
	if answer := a.askTraffic("?window=2h"); answer.status != http.StatusBadRequest || !strings.Contains(answer.body, "at most 1h") {
		t.Errorf("too long a window gives %+v", answer)
	}

	a.fission("fn", "delete", "--name", "counted")
	a.fission("env", "delete", "--name", "node", "--force")
	a.awaitTraffic("")
	for _, role := range []*platform{first, poolManager} {
		testkit.Eventually(t, func() error {
			all := get(role.Internal + "/metrics")
			if all.status != http.StatusOK || strings.Contains(all.body, "function_name=") || strings.Contains(all.body, "environment_name=") {
				return fmt.Errorf("series are left of what was deleted or never called: %+v", all)
			}
			return nil
		})
	}
}

func TestAFailedColdStartIsCountedAndPointsToTheLog(t *testing.T) {
	t.Parallel()
	p, code := start(t), filepath.Join(t.TempDir(), "broken.js")
	testkit.Must(t, os.WriteFile(code, []byte(`throw new Error("no")`), 0o600))
	p.fission("fn", "create", "--name", "broken", "--env", "node", "--code", code, "--url", "/broken")
	answer := get(p.Router + "/broken")
	if answer.wantFailure(t, http.StatusInternalServerError, "specialization_failed"); !strings.Contains(answer.body, "fission fn logs --name broken") {
		t.Errorf("the error does not point to the log: %s", answer.body)
	}
	p.awaitSeries("broken", "fission_function_cold_start_errors_total{F} 1", `fission_function_errors_total{code="500",F,reason="specialization_failed"} 1`)
	p.awaitTraffic("?namespace=default&window=4m", "broken 1/1")
}
