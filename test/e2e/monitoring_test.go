package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"example.com/fission-bundle/internal/testkit"
)

func (w *witnessed) scrape() string {
	w.t.Helper()
	reply := get(w.Internal + "/metrics")
	if reply.status != http.StatusOK || reply.err != nil {
		w.t.Fatalf("the scrape failed: %+v", reply)
	}
	return reply.body
}

// awaitSample returns the first scrape that has all the lines.
func (w *witnessed) awaitSample(lines ...string) (scraped string) {
	w.t.Helper()
	testkit.Eventually(w.t, func() error {
		scraped = w.scrape()
		for _, line := range lines {
			if !strings.Contains(scraped, "\n"+line+"\n") {
				name, _, _ := strings.Cut(strings.Fields(line)[0], "{")
				return fmt.Errorf("there is no %s among %q", line, regexp.MustCompile(`(?m)^`+name+`.*`).FindAllString(scraped, -1))
			}
		}
		return nil
	})
	return scraped
}

func TestMetricsAreAsDocumentedAndGoWithTheirObjects(t *testing.T) {
	t.Parallel()
	w := startWitnessed(t, nil)
	w.build()
	code := filepath.Join(t.TempDir(), "failing.js")
	testkit.Must(t, os.WriteFile(code, []byte("module.exports = async () => ({ status: 500 });"), 0o600))
	w.fission("fn", "create", "--name", "failing", "--env", "node", "--code", code, "--async-retry-max-attempts", "1")
	w.fission("pkg", "create", "--name", "broken", "--env", "sh", "--src", code, "--buildcmd", "false")
	w.fission("pkg", "create", "--name", "no-builder", "--env", "node", "--src", code)
	w.run("fn test --name failing --async", "mqt create --name stuck --function absent --topic waiting", "topic publish --topic waiting --data x")
	w.awaitSample(`fission_dead_letters{function_name="failing",function_namespace="default"} 1`)
	w.run("fn update --name failing --async-retry-max-attempts 2 --async-retry-backoff-base 1h", "fn test --name failing --async")
	get(w.APIServer + "/v2/functions/no-token")
	for _, public := range []string{w.Router, w.APIServer} {
		testkit.Same(t, "the status of /metrics on "+public, get(public+"/metrics").status, http.StatusNotFound)
	}

	scraped := w.awaitSample(
		`fission_trigger_deliveries_total{result="succeeded",trigger_kind="mqtrigger",trigger_name="orders",trigger_namespace="default"} 1`,
		`fission_trigger_deliveries_total{result="succeeded",trigger_kind="watch",trigger_name="maps",trigger_namespace="default"} 1`,
		`fission_trigger_lag_seconds_bucket{trigger_kind="mqtrigger",trigger_name="orders",trigger_namespace="default",le="300"} 1`,
		`fission_async_deliveries_total{function_name="failing",function_namespace="default",result="failed"} 2`,
		`fission_async_lag_seconds_bucket{function_name="next",function_namespace="default",le="300"} 1`,
		`fission_async_queue_depth{function_name="failing",function_namespace="default"} 1`,
		`fission_topic_backlog{topic_name="waiting",topic_namespace="default",trigger_name="stuck"} 1`,
		`fission_topic_backlog{topic_name="in",topic_namespace="default",trigger_name="orders"} 0`,
		`fission_builds_total{environment_name="sh",environment_namespace="default",result="succeeded"} 1`,
		`fission_builds_total{environment_name="sh",environment_namespace="default",result="failed"} 1`,
		`fission_builds_waiting 1`,
		`fission_storage_archives 1`,
		`fission_apiserver_requests_total{code="401",method="get",route="/v2/functions/{name}"} 1`,
	)
	problems, err := promlint.New(strings.NewReader(scraped)).Lint()
	testkit.Must(t, err)
	testkit.Same(t, "what Prometheus's linter finds", problems, nil)
	compareWithDocs(t, scraped)

	w.run("mqt delete --name stuck", "fn delete --name failing")
	w.deleteAll()
	named := regexp.MustCompile(`.*\b(function|environment|trigger)_name="[^"].*`)
	testkit.Eventually(t, func() error {
		if left := named.FindAllString(w.scrape(), -1); left != nil {
			return fmt.Errorf("series have outlived their objects: %s", strings.Join(left, "\n"))
		}
		return nil
	})
}

// compareWithDocs checks names, types and labels, both ways. Only the logger does not run here.
func compareWithDocs(t *testing.T, scraped string) {
	page, err := os.ReadFile("../../docs/monitoring.md")
	testkit.Must(t, err)
	pairs := strings.NewReplacer("`", "", ",", "", "F", "function_name function_namespace", "E", "environment_name environment_namespace",
		"T", "trigger_kind trigger_name trigger_namespace", "Q", "topic_name topic_namespace")
	documented := map[string]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `(fission_\\w+)` \\| (\\w+) \\|([^|]*)\\|").FindAllStringSubmatch(string(page), -1) {
		if !strings.HasPrefix(row[1], "fission_logger_") {
			documented[row[1]] = fmt.Sprint(row[2], slices.Sorted(strings.FieldsSeq(pairs.Replace(row[3]))))
		}
	}
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(scraped))
	testkit.Must(t, err)
	for name, family := range families {
		if strings.HasPrefix(name, "fission_") {
			var labels []string
			for _, label := range family.GetMetric()[0].GetLabel() {
				labels = append(labels, label.GetName())
			}
			testkit.Same(t, "what docs/monitoring.md says of "+name, documented[name], fmt.Sprint(strings.ToLower(family.GetType().String()), labels))
			delete(documented, name)
		}
	}
	testkit.Same(t, "metrics that are only in docs/monitoring.md", slices.Sorted(maps.Keys(documented)), nil)
}
