// Command bench measures the platform against floors taken in the same run, and fails if a figure
// misses its target. docs/performance.md gives the methods.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"text/tabwriter"
	"time"

	"example.com/fission-bundle/test/internal/harness"
)

type result struct {
	name string
	// figure is a ratio or a count, and target the highest that passes, or 0 if there is none.
	figure, target float64
	detail         string
}

func ratio(name string, ours, floor time.Duration, target float64, more string) result {
	return result{name, float64(ours) / float64(floor), target,
		fmt.Sprintf("%v against %v; %s", ours.Round(time.Microsecond), floor.Round(time.Microsecond), more)}
}

// measurement is given a directory that holds the programs, and may write in it.
type measurement func(dir string) ([]result, error)

func main() {
	onCluster := flag.Bool("cluster", false, "measure on the cluster that test/cluster/run.sh provides")
	queueOnly := flag.Bool("queue", false, "measure only how fast a queue trigger drains a backlog")
	loggingOnly := flag.Bool("logging", false, "measure only what it costs a function to log")
	logQueriesOnly := flag.Bool("log-queries", false, "measure only how fast lines are found among many")
	devOnly := flag.Bool("dev", false, "measure only how soon a save answers under fission dev")
	specsOnly := flag.Bool("specs", false, "measure only how spec apply grows with the number of functions")
	flag.Parse()
	programs, measurements := []string{"node", "python3", "nginx", "wrk"}, []measurement{coldStart, sandboxCost, bursts, routerCost, largeArchive, queueRate, loggingCost, logQueryCost, devLoop, applyCost}
	if *onCluster {
		programs, measurements = []string{"node", "kubectl", "helm"}, []measurement{onACluster}
	} else if *specsOnly {
		programs, measurements = []string{"node"}, []measurement{applyCost}
	} else if *queueOnly {
		programs, measurements = nil, []measurement{queueRate}
	} else if *loggingOnly {
		programs, measurements = []string{"node", "python3", "wrk"}, []measurement{loggingCost}
	} else if *devOnly {
		programs, measurements = []string{"node", "python3"}, []measurement{devLoop}
	} else if *logQueriesOnly {
		programs, measurements = []string{"node"}, []measurement{logQueryCost}
	}
	if err := run(programs, measurements); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(programs []string, measurements []measurement) (err error) {
	if runtime.GOOS != "linux" {
		return errors.New("processor time is read from /proc, so this needs Linux")
	}
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%w; install it, or add its directory to PATH", err)
		}
	}
	dir, err := os.MkdirTemp("", "fission-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := harness.Build(dir, false); err != nil {
		return err
	}
	var results []result
	for _, measure := range measurements {
		more, err := measure(dir)
		if err != nil {
			return err
		}
		results = append(results, more...)
	}
	return report(results)
}

func report(results []result) error {
	var misses []error
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "MEASURE\tFIGURE\tAT MOST\tDETAIL")
	for _, r := range results {
		target := "-"
		if r.target > 0 {
			target = fmt.Sprint(r.target)
		}
		fmt.Fprintf(table, "%s\t%.3g\t%s\t%s\n", r.name, r.figure, target, r.detail)
		if r.target > 0 && r.figure > r.target {
			misses = append(misses, fmt.Errorf("%s misses its target", r.name))
		}
	}
	return errors.Join(table.Flush(), errors.Join(misses...))
}

// platform is a bundle with a data directory of its own, and an environment named node.
type platform struct {
	*harness.Bundle
	// code is the file of a one-line function.
	code string
}

// answer is what a function returns, in JavaScript.
const answer = `({ status: 200, body: 'hello\n' })`

func startPlatform(dir, name, function string, flags ...string) (platform, error) {
	p := platform{code: filepath.Join(dir, name+".js")}
	err := os.WriteFile(p.code, []byte("module.exports = "+function), 0o600)
	if err != nil {
		return p, err
	}
	if p.Bundle, err = harness.Start(dir, filepath.Join(dir, name), flags...); err != nil {
		return p, err
	}
	if _, err := p.Fission("env", "create", "--name", "node", "--image", "node"); err != nil {
		return p, errors.Join(err, p.Stop())
	}
	return p, nil
}

// deploy creates a function, and returns its URL.
func (p platform) deploy(name string, flags ...string) (string, error) {
	return deploy(&p.Client, name, p.code, flags...)
}

func deploy(to *harness.Client, name, code string, flags ...string) (string, error) {
	_, err := to.Fission(append([]string{"fn", "create", "--name", name, "--env", "node", "--code", code, "--url", "/" + name}, flags...)...)
	return to.Router + "/" + name, err
}

func median[T cmp.Ordered](samples []T) T {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

// stop ends a program that the benchmark started.
func stop(cmd *exec.Cmd) {
	_ = cmd.Process.Kill() // It may have ended already.
	_ = cmd.Wait()         // It was killed.
}
