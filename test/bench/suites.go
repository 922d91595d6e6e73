package main

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
)

// clusterSuite runs only when it is named, on the cluster that test/cluster/run.sh provides.
const clusterSuite = "cluster"

type suite struct {
	name string
	// measure is given a directory that holds the programs, and may write in it.
	measure func(dir string) ([]result, error)
	// needs lists programs, with spaces between.
	needs string
}

func suites() []suite {
	return []suite{
		{"cold", coldStart, "node python3"},
		{"cold-package", packageStart, "node python3"},
		{"runtimes", runtimeRates, "node python3 wrk"},
		{"sandbox", sandboxCost, "node"},
		{"empty-pool", emptyPool, "node python3"},
		{"crowd", coldCrowd, "python3"},
		{"bursts", bursts, "node"},
		{"router", routerCost, "nginx wrk"},
		{"clients", manyClients, "node wrk"},
		{"bodies", largeBodies, ""},
		{"archives", largeArchive, "node"},
		{"queue", queueRate, ""},
		{"logging", loggingCost, "node python3 wrk"},
		{"log-queries", logQueryCost, "node"},
		{"dev", devLoop, "node python3"},
		{"specs", applyCost, "node"},
		{"cli", listingCost, "node"},
		{"launch", launchCost, "node"},
		{"footprint", footprint, "node wrk"},
		{"scale", scale, "node"},
		{clusterSuite, onACluster, "node python3 wrk kubectl helm"},
	}
}

func suiteNames() string {
	var names []string
	for _, s := range suites() {
		names = append(names, s.name)
	}
	return strings.Join(names, ", ")
}

// chooseSuites fails at once if a suite would lack a program later.
func chooseSuites(names []string) ([]suite, error) {
	all := suites()
	var chosen []suite
	for _, name := range names {
		i := slices.IndexFunc(all, func(s suite) bool { return s.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no suite %q; choose among %s", name, suiteNames())
		}
		chosen = append(chosen, all[i])
	}
	if len(names) == 0 {
		chosen = slices.DeleteFunc(all, func(s suite) bool { return s.name == clusterSuite })
	}
	for _, s := range chosen {
		for program := range strings.FieldsSeq(s.needs) {
			if _, err := exec.LookPath(program); err != nil {
				return nil, fmt.Errorf("the suite %s needs %s; install it, or add its directory to PATH", s.name, program)
			}
		}
	}
	return chosen, nil
}
