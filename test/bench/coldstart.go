package main

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"time"

	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/test/internal/harness"
)

const (
	coldStarts = 15
	// settle lets interpreters finish what they do after they have begun to answer.
	settle = 200 * time.Millisecond
)

//go:embed floor.js
var floorServer string

func coldStart(dir string) (results []result, err error) {
	p, err := startPlatform(dir, "cold", "() => "+answer)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, p.Stop()) }()
	cold, err := timeColdStarts(&p.Client, p.code, 3, func() error {
		if err := awaitFullPool(&p.Client); err != nil {
			return fmt.Errorf("%w: %s", err, p.Output())
		}
		return nil
	})
	return []result{cold}, err
}

// timeColdStarts times first requests to new functions, in turn with those of the floor. It calls
// awaitCalm before each.
func timeColdStarts(p *harness.Client, code string, limit float64, awaitCalm func() error) (result, error) {
	ours, floor := make([]time.Duration, coldStarts), make([]time.Duration, coldStarts)
	for i := range coldStarts {
		name := fmt.Sprint("cold-", i)
		url, err := deploy(p, name, code, "--idletimeout", "3600") // No instance stops during another's start.
		if err != nil {
			return result{}, err
		}
		if err := awaitCalm(); err != nil {
			return result{}, err
		}
		if floor[i], err = timeFloor(code); err != nil {
			return result{}, err
		}
		if ours[i], err = timeColdStart(p, name, url); err != nil {
			return result{}, err
		}
	}
	slowest := fmt.Sprintf("the slowest took %v", slices.Max(ours).Round(time.Microsecond))
	return ratio("cold start p50, over the floor", ours, floor, atMost(limit), slowest), nil
}

// timeColdStart fails unless the request is served by an instance that was waiting in the pool.
func timeColdStart(p *harness.Client, function, url string) (time.Duration, error) {
	warm, err := p.Instances("")
	if err != nil {
		return 0, err
	}
	time.Sleep(settle)
	took, err := timeHello(url)
	if err != nil {
		return 0, err
	}
	serving, err := p.Instances(function)
	if err == nil && (len(serving) != 1 || !slices.ContainsFunc(warm, func(i wire.Instance) bool { return i.Name == serving[0].Name })) {
		err = fmt.Errorf("%s was served by %v, and not by one of the pool's %v", function, serving, warm)
	}
	return took, err
}

func awaitFullPool(p *harness.Client) error {
	const poolSize = 3
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if warm, err := p.Instances(""); err != nil || len(warm) == poolSize {
			return err
		}
	}
	return errors.New("the pool did not fill")
}

func timeFloor(code string) (time.Duration, error) {
	node := exec.Command("node", "-", code)
	node.Stdin = strings.NewReader(floorServer)
	output, err := node.StdoutPipe()
	if err == nil {
		err = node.Start()
	}
	if err != nil {
		return 0, err
	}
	defer stop(node)
	var port int
	if _, err := fmt.Fscan(output, &port); err != nil {
		return 0, fmt.Errorf("the floor's server did not start: %w", err)
	}
	url := fmt.Sprintf("http://127.0.0.1:%d/", port)
	if _, err := get(url + "healthz"); err != nil {
		return 0, err
	}
	time.Sleep(settle)
	return timeHello(url)
}

// timeHello times one request on a new connection, and checks its answer.
func timeHello(url string) (time.Duration, error) {
	start := time.Now()
	body, err := get(url)
	if err == nil && body != "hello\n" {
		err = fmt.Errorf("%s answered %q", url, body)
	}
	return time.Since(start), err
}

func get(url string) (string, error) {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Minute}
	reply, err := client.Get(url)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	return string(body), err
}
