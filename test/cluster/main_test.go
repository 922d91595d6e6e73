//go:build cluster

// Package cluster_test shows on a real cluster what only a cluster has: pods, and roles that come and go.
package cluster_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/test/internal/cluster"
	"example.com/fission-bundle/test/internal/harness"
)

// installed is the release that the tests take turns with. TestMain sets it before any test runs.
var installed *cluster.Platform

func TestMain(m *testing.M) {
	if err := installAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func installAndRun(m *testing.M) error {
	bin, err := os.MkdirTemp("", "fission-cluster-")
	if err != nil {
		return err
	}
	if err = harness.Build(bin, false); err == nil {
		installed, err = cluster.Install(bin)
	}
	if err == nil {
		m.Run()
		err = installed.Uninstall()
	}
	return errors.Join(err, os.RemoveAll(bin))
}

// platform is the release, with no resources, for the length of a test.
type platform struct {
	*cluster.Platform
	t *testing.T
}

func use(t *testing.T) platform {
	t.Cleanup(func() {
		if t.Failed() {
			pods, _ := installed.Kubectl("get", "pods", "--all-namespaces", "-o", "wide")
			logs, _ := installed.Logs()
			t.Log(pods, logs)
		}
		testkit.Must(t, installed.Wipe())
	})
	return platform{installed, t}
}

// useNode also makes an environment named node.
func useNode(t *testing.T, flags ...string) platform {
	p := use(t)
	p.fission(append([]string{"env", "create", "--name", "node", "--image", "node", "--poolsize", "1"}, flags...)...)
	return p
}

func (p platform) must(output string, err error) string {
	p.t.Helper()
	testkit.Must(p.t, err)
	return output
}

func (p platform) fission(args ...string) string { p.t.Helper(); return p.must(p.Fission(args...)) }
func (p platform) kubectl(args ...string) string { p.t.Helper(); return p.must(p.Kubectl(args...)) }

func (p platform) file(name, content string) string {
	path := filepath.Join(p.t.TempDir(), name)
	testkit.Must(p.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// deploy creates a function from testdata/probe.js, and returns its URL, ready for a query.
func (p platform) deploy(name string, flags ...string) string {
	p.t.Helper()
	p.fission(append([]string{"fn", "create", "--name", name, "--env", "node", "--code", "testdata/probe.js",
		"--url", "/" + name, "--method", "POST"}, flags...)...)
	return p.Router + "/" + name + "?"
}

func (p platform) pods(namespace, selector string) []corev1.Pod {
	p.t.Helper()
	var list corev1.PodList
	testkit.Must(p.t, json.Unmarshal([]byte(p.kubectl("get", "pods", "-n", namespace, "-l", selector, "-o", "json")), &list))
	return list.Items
}

// awaitPods waits until the default namespace has so many pods with these labels.
func (p platform) awaitPods(selector string, want int) (pods []corev1.Pod) {
	p.t.Helper()
	testkit.Eventually(p.t, func() error {
		if pods = p.pods("default", selector); len(pods) != want {
			return fmt.Errorf("%d pods have %s, not %d", len(pods), selector, want)
		}
		return nil
	})
	return pods
}

// awaitWarm returns the names of the warm instances, once there are so many.
func (p platform) awaitWarm(want int) (names []string) {
	p.t.Helper()
	testkit.Eventually(p.t, func() error {
		warm, err := p.Instances("")
		if names = nil; err == nil && len(warm) != want {
			return fmt.Errorf("%d instances are warm, not %d", len(warm), want)
		}
		for _, instance := range warm {
			names = append(names, instance.Name)
		}
		return err
	})
	return names
}

// awaitDescription waits until what fn describe prints matches.
func (p platform) awaitDescription(function, pattern string) {
	p.t.Helper()
	testkit.Eventually(p.t, func() error {
		if text := p.fission("fn", "describe", "--name", function); !regexp.MustCompile(pattern).MatchString(text) {
			return fmt.Errorf("no match for %s in:\n%s", pattern, text)
		}
		return nil
	})
}

// reply is the end of a request.
type reply struct {
	status int
	header http.Header
	body   string
	err    error
}

// post is on a new connection. A client would hide a lost GET by sending it again.
func post(url string) reply { return postWith(&http.Transport{DisableKeepAlives: true}, url) }

func postWith(transport *http.Transport, url string) reply {
	response, err := (&http.Client{Transport: transport, Timeout: time.Minute}).Post(url, "text/plain", strings.NewReader("a body"))
	if err != nil {
		return reply{err: err}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(body), err}
}

// answer is what the probe says.
type answer struct {
	Pod, Router, File, Colour string
	// Most is the most requests that the instance has had at once.
	Most int
}

func (r reply) decode() (a answer, err error) {
	if r.status != http.StatusOK || json.Unmarshal([]byte(r.body), &a) != nil {
		return a, fmt.Errorf("a request failed: status %d, %q, %v", r.status, r.body, r.err) //nolint:errorlint // It may be nil.
	}
	return a, nil
}

func (r reply) answer(t *testing.T) answer {
	t.Helper()
	a, err := r.decode()
	testkit.Must(t, err)
	return a
}

func (r reply) want(t *testing.T, status int, pattern string) {
	t.Helper()
	if r.status != status || !regexp.MustCompile(pattern).MatchString(r.body) {
		t.Errorf("want %d with %s; got %d, %q, %v", status, pattern, r.status, r.body, r.err)
	}
}
