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
)

const (
	coldStarts = 15
	// settle lets interpreters finish what they do after they have begun to answer.
	settle = 200 * time.Millisecond
)

//go:embed floor.js
var floorServer string

// coldStart times first requests to new functions, in turn with those of the floor.
func coldStart(dir string) (results []result, err error) {
	p, err := startPlatform(dir, "cold", "() => "+answer)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, p.Stop()) }()
	ours, floor := make([]time.Duration, coldStarts), make([]time.Duration, coldStarts)
	for i := range coldStarts {
		url, err := p.deploy(fmt.Sprint("cold-", i))
		if err != nil {
			return nil, err
		}
		if err := p.awaitFullPool(); err != nil {
			return nil, err
		}
		if floor[i], err = timeFloor(p.code); err != nil {
			return nil, err
		}
		time.Sleep(settle)
		if ours[i], err = timeHello(url); err != nil {
			return nil, err
		}
	}
	slowest := fmt.Sprintf("the slowest took %v", slices.Max(ours).Round(time.Microsecond))
	return []result{ratio("cold start p50, over the floor", median(ours), median(floor), 3, slowest)}, nil
}

func (p platform) awaitFullPool() error {
	const poolSize = 3
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if warm, err := p.Instances(""); err != nil || len(warm) == poolSize {
			return err
		}
	}
	return fmt.Errorf("the pool did not fill: %s", p.Output())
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
