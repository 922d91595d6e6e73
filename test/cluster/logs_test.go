//go:build cluster

package cluster_test

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/test/internal/cluster"
)

// awaitLog returns a function's whole log, once it matches.
func (p platform) awaitLog(function, pattern string) (log string) {
	p.t.Helper()
	testkit.Eventually(p.t, func() (err error) {
		if log, err = p.Fission("fn", "logs", "--name", function, "--recordcount", "0"); err == nil && !regexp.MustCompile(pattern).MatchString(log) {
			err = fmt.Errorf("no match for %s in a log that ends with:\n%s", pattern, log[max(0, len(log)-2000):])
		}
		return err
	})
	return log
}

func (p platform) placeLogger(nodeSelector string) {
	p.t.Helper()
	p.kubectl("patch", "-n", cluster.Namespace, "daemonset/logger", "-p", `{"spec": {"template": {"spec": {"nodeSelector": `+nodeSelector+`}}}}`)
}

func TestLinesOutliveTheirFilesTheLoggerTheStoreAndThePod(t *testing.T) {
	p := useNode(t)
	url := p.deploy("talk", "--concurrency", "1")
	var want []string
	say := func(word string, lines, width int) (pod string) {
		for i := range lines {
			want = append(want, fmt.Sprint(word, " ", i))
		}
		return post(fmt.Sprintf("%ssay=%s&lines=%d&width=%d", url, word, lines, width)).answer(t).Pod
	}
	// The kubelet rotates a file above 10 MiB, and shows only the new one.
	rotate := func(word string) {
		pod := say(word, 550, 20000)
		testkit.Eventually(t, func() error {
			if p.kubectl("logs", pod, "-c", "node", "--limit-bytes", "1") != "" {
				return errors.New("the kubelet has not rotated the log")
			}
			return nil
		})
	}
	pod := say("first", 3, 0)
	p.awaitLog("talk", "first 2")

	restore := func() { p.placeLogger(`{"absent": null}`) }
	t.Cleanup(restore)
	p.replacing("fission.io/logger", func() { p.placeLogger(`{"absent": "yes"}`) })
	rotate("unwatched")
	say("rotated", 3, 0)
	restore()
	p.awaitLog("talk", "rotated 2")

	t.Cleanup(func() { p.scale("storage", "1") })
	p.replacing("fission.io/storage", func() { p.scale("storage", "0") })
	rotate("unstored")
	say("last", 3, 0)
	post(url+"act=exit").want(t, http.StatusBadGateway, "function_error")
	p.kubectl("wait", "--for", "delete", "pod/"+pod, "--timeout", "1m")
	p.scale("storage", "1")
	p.kubectl("rollout", "status", "-n", cluster.Namespace, "deployment/storage", "--timeout", "2m")

	var got []string
	for line := range strings.Lines(p.awaitLog("talk", `last 2\n\[fission\] `)) {
		got = append(got, strings.TrimSpace(line))
	}
	testkit.Same(t, "the log", got, append(want, "[fission] the instance ended: exit status 3"))
}

func TestEveryRoleServesMetricsWhereItsAnnotationsSay(t *testing.T) {
	p := useNode(t)
	post(p.deploy("counted") + "say=hello&lines=1").answer(t)
	p.awaitLog("counted", "hello 0")
	served := map[string]string{}
	for _, pod := range p.pods(cluster.Namespace, "app.kubernetes.io/name=fission-bundle") {
		if pod.DeletionTimestamp == nil {
			served[pod.Labels["app.kubernetes.io/component"]] += p.kubectl("get", "--raw", fmt.Sprintf("/api/v1/namespaces/%s/pods/%s:%s/proxy%s",
				pod.Namespace, pod.Name, pod.Annotations["prometheus.io/port"], pod.Annotations["prometheus.io/path"]))
		}
	}
	own := map[string]string{
		"router":  `fission_function_calls_total\{.*"counted".*\} 1`,
		"poolmgr": `fission_cold_start_duration_seconds_count\{.*\} [1-9]`,
		"logger":  `fission_logger_instances [1-9]`,
		"storage": `fission_log_store_lines_stored_total [1-9]`,
	}
	for _, role := range []string{"apiserver", "router", "poolmgr", "buildermgr", "storage", "timer", "mqt", "kubewatcher", "logger"} {
		if patterns := []string{"go_goroutines ", own[role]}; slices.ContainsFunc(patterns, func(pattern string) bool {
			return !regexp.MustCompile("(?m)^" + pattern).MatchString(served[role])
		}) {
			t.Errorf("%s does not serve both of %q:\n%s", role, patterns, served[role])
		}
	}
}

func TestANamespaceThatWouldRefuseTheLoggerIsToldSo(t *testing.T) {
	p := use(t)
	const label = "pod-security.kubernetes.io/enforce"
	p.kubectl("label", "namespace", cluster.Namespace, label+"=baseline")
	defer p.kubectl("label", "namespace", cluster.Namespace, label+"-")
	if err := p.Upgrade(); !strings.Contains(fmt.Sprint(err), "--set logger.enabled=false") {
		t.Errorf("the upgrade gives: %v", err)
	}
}
