package main

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"example.com/fission-bundle/test/internal/harness"
)

const bareServer = `const server = require('node:http').createServer((_, response) => response.end('hello\n'));
server.listen(0, '127.0.0.1', () => console.log(String(server.address().port)));`

// launchCost times a bundle from its spawn to the first reply of a stored function, in turn with a bare Node.js server.
func launchCost(dir string) ([]result, error) {
	const launches = 12
	node, err := harness.Run("node", "-p", "process.execPath") // A version manager's shim would slow the floor.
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
		if floor[i], err = timeBareLaunch(strings.TrimSpace(node)); err != nil {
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

func timeBareLaunch(interpreter string) (time.Duration, error) {
	node := exec.Command(interpreter, "-e", bareServer)
	output, err := node.StdoutPipe()
	start := time.Now()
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
	_, err = timeHello(fmt.Sprintf("http://127.0.0.1:%d/", port))
	return time.Since(start), err
}
