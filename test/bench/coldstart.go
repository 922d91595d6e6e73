package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/test/internal/harness"
)

const (
	// coldStarts are enough for a median, and tailStarts for a 99th percentile.
	coldStarts, tailStarts = 15, 100
	// settle lets interpreters finish what they do after they have begun to answer.
	settle = 200 * time.Millisecond
	// lull comes before each timed request, so that it finds the processors idle.
	lull = 60 * time.Millisecond
)

func coldStart(dir string) (results []result, err error) {
	if err := needModule("flask"); err != nil {
		return nil, err
	}
	for _, d := range dialects() {
		err := onPlatform(dir, d.environment, nil, func(p *harness.Client) error {
			ours, floor, err := d.timeColdStarts(p, dir, tailStarts, func(last string) error { return deleteFunction(p, last) })
			if err != nil {
				return err
			}
			tail := ratio(d.title+" cold start p99, over the floor", []time.Duration{percentile(ours, 99)}, floor, atMost(6),
				fmt.Sprintf("the slowest of %d took %s; the floor's own p99 is %s", len(ours), rounded(slices.Max(ours)), rounded(percentile(floor, 99))))
			results = append(results, ratio(d.title+" cold start p50, over the floor", ours, floor, atMost(2), ""), tail)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

// coldStartOnCluster creates the environments, and leaves them and their functions, the first of which is
// cold-node-0. It calls awaitCalm between cold starts.
func coldStartOnCluster(p *harness.Client, dir string, awaitCalm func() error) (results []result, err error) {
	for _, d := range dialects() {
		if err := createEnvironment(p, d.environment); err != nil {
			return nil, err
		}
		if err := awaitPool(p, d.environment); err != nil {
			return nil, err
		}
		if err := awaitCalm(); err != nil {
			return nil, err
		}
		ours, floor, err := d.timeColdStarts(p, dir, coldStarts, func(string) error { return awaitCalm() })
		if err != nil {
			return nil, err
		}
		results = append(results, ratio(d.title+" cold start p50, over the floor", ours, floor, atMost(4), "the slowest took "+rounded(slices.Max(ours))))
	}
	return results, nil
}

// timeColdStarts times first requests to new functions, in turn with those of the floor. It passes
// each function to after.
func (d dialect) timeColdStarts(p *harness.Client, dir string, count int, after func(function string) error) (ours, floor []time.Duration, err error) {
	code, err := d.writeFunction(dir)
	if err != nil {
		return nil, nil, err
	}
	ours, floor = make([]time.Duration, count), make([]time.Duration, count)
	for i := range count {
		name := fmt.Sprintf("cold-%s-%d", d.environment, i)
		url, err := d.deployToFullPool(p, name, "--code", code)
		if err != nil {
			return nil, nil, err
		}
		if floor[i], err = d.timeFloor(code); err != nil {
			return nil, nil, err
		}
		if ours[i], err = timeFromPool(p, name, url, lull); err != nil {
			return nil, nil, err
		}
		if err := after(name); err != nil {
			return nil, nil, err
		}
	}
	return ours, floor, nil
}

// deployToFullPool creates a function that is never reaped, since that might be during another's start.
func (d dialect) deployToFullPool(p *harness.Client, name string, source ...string) (url string, err error) {
	_, err = p.Fission(append([]string{"fn", "create", "--name", name, "--env", d.environment, "--url", "/" + name, "--idletimeout", "3600"}, source...)...)
	if err != nil {
		return "", err
	}
	return p.Router + "/" + name, awaitPool(p, d.environment)
}

func deleteFunction(p *harness.Client, name string) error {
	_, err := p.Fission("fn", "delete", "--name", name)
	return err
}

func (d dialect) timeFloor(code string) (time.Duration, error) {
	floor, url, err := d.startFloor(code)
	if err != nil {
		return 0, err
	}
	defer stop(floor)
	time.Sleep(lull)
	return timeHello(url)
}

// timeFromPool fails unless the request is served by an instance that was waiting in the pool.
func timeFromPool(p *harness.Client, function, url string, pause time.Duration) (time.Duration, error) {
	warm, err := p.Instances("")
	if err != nil {
		return 0, err
	}
	time.Sleep(pause)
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

// awaitFullPool waits until there is a pool, and none is filling.
func awaitFullPool(p *harness.Client) error { return awaitPool(p, "") }

// awaitPool is awaitFullPool, where one of the pools must be this environment's.
func awaitPool(p *harness.Client, environment string) error {
	const poolSize = 3
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		warm, err := p.Instances("")
		if err != nil {
			return err
		}
		sizes := map[string]int{}
		for _, instance := range warm {
			sizes[instance.Environment]++
		}
		filling := slices.ContainsFunc(warm, func(i wire.Instance) bool { return sizes[i.Environment] != poolSize })
		if len(warm) > 0 && !filling && (environment == "" || sizes[environment] > 0) {
			return nil
		}
	}
	return errors.New("the pool did not fill")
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
