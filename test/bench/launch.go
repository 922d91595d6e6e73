package main

import (
	"errors"
	"path/filepath"
	"time"

	"example.com/fission-bundle/test/internal/harness"
)

// launchCost times a bundle from its spawn to the first reply of a stored function, in turn with a bare Node.js server.
func launchCost(dir string) ([]result, error) {
	const launches = 12
	node, err := findNode(dir)
	if err != nil {
		return nil, err
	}
	p, err := startPlatform(dir, "launch", "() => "+answer)
	if err != nil {
		return nil, err
	}
	_, err = p.deploy("hello")
	if err := errors.Join(err, p.Stop()); err != nil {
		return nil, err
	}
	ours, floor, serving := make([]time.Duration, launches), make([]time.Duration, launches), make([]time.Duration, launches)
	for i := range launches {
		if floor[i], err = node.timeBare(1); err != nil {
			return nil, err
		}
		if serving[i], ours[i], err = timeLaunch(dir, filepath.Join(dir, "launch")); err != nil {
			return nil, err
		}
	}
	return []result{ratio("launch to first reply, over starting Node.js", ours, floor, atMost(3), "it listens after "+summary(serving))}, nil
}

func timeLaunch(dir, dataDir string) (serving, replied time.Duration, err error) {
	start := time.Now()
	b, err := harness.Start(dir, dataDir)
	if err != nil {
		return 0, 0, err
	}
	serving = time.Since(start)
	_, err = timeHello(b.Router + "/hello")
	replied = time.Since(start)
	return serving, replied, errors.Join(err, b.Stop())
}
