package main

import (
	"errors"
	"fmt"
)

// manyClients compares a quick function's throughput for 500 clients with that for 32, with default settings.
func manyClients(dir string) (results []result, err error) {
	p, err := startPlatform(dir, "clients", "() => "+answer)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, p.Stop()) }()
	url, err := p.deploy("quick")
	if err != nil {
		return nil, err
	}
	rates, err := ratesInTurn(5, 2, usualLoad(url), load{url: url, clients: 500})
	if err != nil {
		return nil, err
	}
	instances, err := p.Instances("quick")
	return []result{ratio("requests a second for 500 clients, over 32", rates[1], rates[0], atLeast(0.8),
		fmt.Sprintf("none failed; instances: %d", len(instances)))}, err
}
