package main

import (
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
)

// bursts sends many first requests at once to functions with default settings. All must succeed.
func bursts(dir string) ([]result, error) {
	quickTime, quick, err := burst(dir, "quick", "() => "+answer, 200)
	if err != nil {
		return nil, err
	}
	slowTime, slow, err := burst(dir, "sleeping", "() => require('node:timers/promises').setTimeout(1000, "+answer+")", 50)
	return []result{
		{"instances for 200 first requests", float64(quick), atMost(8), fmt.Sprintf("all answered in %v", quickTime.Round(time.Millisecond))},
		{"seconds for 50 that sleep for one", slowTime.Seconds(), atMost(10), fmt.Sprintf("instances: %d", slow)},
	}, err
}

func burst(dir, name, function string, requests int) (took time.Duration, instances int, err error) {
	p, err := startPlatform(dir, name, function)
	if err != nil {
		return 0, 0, err
	}
	defer func() { err = errors.Join(err, p.Stop()) }()
	url, err := p.deploy(name)
	if err := errors.Join(err, awaitFullPool(&p.Client)); err != nil {
		return 0, 0, err
	}
	var callers errgroup.Group
	start := time.Now()
	for range requests {
		callers.Go(func() error {
			_, err := timeHello(url)
			return err
		})
	}
	failure := callers.Wait()
	took = time.Since(start)
	running, err := p.Instances(name)
	return took, len(running), errors.Join(failure, err)
}
