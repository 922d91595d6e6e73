package main

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// listingCost times "fission fn list" in turn with an empty Go program.
func listingCost(dir string) (results []result, err error) {
	const functions, runs = 5, 50
	empty, err := buildProgram(dir, "empty")
	if err != nil {
		return nil, err
	}
	p, err := startPlatform(dir, "cli", "() => "+answer)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, p.Stop()) }()
	for i := range functions {
		if _, err := p.deploy(fmt.Sprint("listed-", i)); err != nil {
			return nil, err
		}
	}
	if err := awaitQuiet(p.Bundle); err != nil {
		return nil, err
	}
	ours, floor := make([]time.Duration, runs), make([]time.Duration, runs)
	for i := range runs {
		if floor[i], _, err = timeCommand(exec.Command(empty)); err != nil {
			return nil, err
		}
		var table string
		if ours[i], table, err = timeCommand(p.Command("fn", "list")); err != nil {
			return nil, err
		} else if strings.Count(table, "\nlisted-") != functions {
			return nil, fmt.Errorf("fn list printed:\n%s", table)
		}
	}
	extra := float64(median(ours)-median(floor)) / float64(time.Millisecond)
	return []result{{"fn list, ms more than an empty Go program", extra, atMost(30), summary(ours) + " against " + summary(floor)}}, nil
}

// timeCommand times a program from its spawn to its end, and returns what it printed.
func timeCommand(cmd *exec.Cmd) (time.Duration, string, error) {
	start := time.Now()
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%v: %w\n%s", cmd, err, output)
	}
	return time.Since(start), string(output), err
}
