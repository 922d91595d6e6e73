package main

import (
	"errors"
	"fmt"
	"time"
)

// sandboxCost times cold starts on two platforms in turn: one with the sandbox, and one without.
func sandboxCost(dir string) (results []result, err error) {
	modes := []string{"required", "off"}
	platforms, times := map[string]platform{}, map[string][]time.Duration{}
	for _, mode := range modes {
		p, startErr := startPlatform(dir, "sandbox-"+mode, "() => "+answer, "--sandbox", mode)
		if startErr != nil {
			return nil, startErr
		}
		defer func() { err = errors.Join(err, p.Stop()) }()
		platforms[mode] = p
	}
	for i := range 2 * coldStarts {
		for _, mode := range modes {
			p, name := platforms[mode], fmt.Sprint("cold-", i)
			url, err := p.deploy(name, "--idletimeout", "3600")
			for _, each := range platforms {
				err = errors.Join(err, awaitFullPool(&each.Client))
			}
			if err != nil {
				return nil, err
			}
			took, err := timeFromPool(&p.Client, name, url, settle)
			if err != nil {
				return nil, err
			}
			times[mode] = append(times[mode], took)
		}
	}
	return []result{ratio("cold start p50, over no sandbox", times["required"], times["off"], atMost(1.15), "from the pool")}, nil
}
