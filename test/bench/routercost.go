package main

import (
	"errors"
	"fmt"
	"time"
)

const rounds, costRounds = 3, 9

// proxy is a server under load, with what it has cost in each round.
type proxy struct {
	name, url string
	pid       int
	target    float64
	costs     []time.Duration
	rates     []int
}

// routerCost compares the processor time that the bundle and nginx spend on a request to one backend.
func routerCost(dir string) (results []result, err error) {
	hello, err := buildProgram(dir, "hello")
	if err != nil {
		return nil, err
	}
	nginx, stopNginx, err := startNginx(dir, hello)
	if err != nil {
		return nil, err
	}
	defer stopNginx()
	p, err := startPlatform(dir, "warm", "null", "--node", hello)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, p.Stop()) }()

	// Only the tuned function does nginx's job. The other queues its requests, and wakes several processes.
	tuned, plain := &proxy{name: "tuned", pid: p.Process.Pid, target: 2}, &proxy{name: "defaults", pid: p.Process.Pid}
	if tuned.url, err = p.deploy(tuned.name, "--requestsperpod", "1000", "--concurrency", "1"); err != nil {
		return nil, err
	}
	if plain.url, err = p.deploy(plain.name); err != nil {
		return nil, err
	}
	for range costRounds {
		for _, server := range []*proxy{nginx, tuned, plain} {
			if err := server.load(); err != nil {
				return nil, fmt.Errorf("%s: %w", server.name, err)
			}
		}
	}
	for _, server := range []*proxy{tuned, plain} {
		instances, err := p.Instances(server.name)
		if err != nil {
			return nil, err
		}
		rates := fmt.Sprintf("%d a second against %d; instances: %d", median(server.rates), median(nginx.rates), len(instances))
		results = append(results, ratio("processor time over nginx's, "+server.name, server.costs, nginx.costs, atMost(server.target), rates))
	}
	return results, nil
}

// load runs one round.
func (p *proxy) load() error {
	if _, err := timeHello(p.url); err != nil {
		return err
	}
	before, err := processorTime(p.pid)
	if err != nil {
		return err
	}
	done, err := usualLoad(p.url).run(2)
	if err != nil {
		return err
	}
	after, err := processorTime(p.pid)
	p.costs, p.rates = append(p.costs, (after-before)/time.Duration(done.requests)), append(p.rates, done.rate())
	return err
}
