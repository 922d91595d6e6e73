// Command bench measures the platform against floors taken in the same run, and fails if a reply is
// wrong or a figure misses its target. docs/performance.md gives the methods.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"example.com/fission-bundle/test/internal/harness"
)

func main() {
	bin := flag.String("bin", "", "measure the fission-bundle and fission in this `directory`, and do not build them")
	plotFile := flag.String("plot", "", "also draw the figures in this SVG `file`")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "usage: bench [FLAG...] [SUITE...]\n\nThe suites are %s.\nWith none, all but %s run.\n\n", suiteNames(), clusterSuite)
		flag.PrintDefaults()
	}
	flag.Parse()
	if err := run(flag.Args(), *bin, *plotFile); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(names []string, bin, plotFile string) (err error) {
	if runtime.GOOS != "linux" {
		return errors.New("processor time is read from /proc, so this needs Linux")
	}
	chosen, err := chooseSuites(names)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "fission-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := providePrograms(dir, bin); err != nil {
		return err
	}
	var results []result
	var failures []error
	for _, s := range chosen {
		began := time.Now()
		more, err := s.measure(dir)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", s.name, err))
			continue
		}
		fmt.Fprintf(os.Stderr, "%s took %v\n", s.name, time.Since(began).Round(time.Second))
		results = append(results, more...)
	}
	if plotFile != "" {
		failures = append(failures, plot(plotFile, results))
	}
	return errors.Join(report(os.Stdout, results), errors.Join(failures...))
}

func providePrograms(dir, bin string) error {
	if bin == "" {
		return harness.Build(dir, false)
	}
	_, err := harness.Run("cp", filepath.Join(bin, "fission-bundle"), filepath.Join(bin, "fission"), dir)
	return err
}

// buildProgram compiles one of the benchmark's own programs into dir, and returns its path.
func buildProgram(dir, name string) (string, error) {
	path := filepath.Join(dir, name)
	_, err := harness.Run("go", "build", "-o", path, "example.com/fission-bundle/test/bench/"+name)
	return path, err
}

// stop ends a program that the benchmark started.
func stop(cmd *exec.Cmd) {
	_ = cmd.Process.Kill() // It may have ended already.
	_ = cmd.Wait()         // It was killed.
}
