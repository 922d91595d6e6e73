package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

const (
	largePackage = 500_000_000
	// memoryAllowance is in MiB.
	memoryAllowance = 64
)

// largeArchive takes a large package through the CLI, the apiserver, the storage role and an
// instance, and back, and compares the peaks of memory with those for a small one.
func largeArchive(dir string) (results []result, err error) {
	p, err := startPlatform(dir, "large", "() => "+answer)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, p.Stop()) }()
	smallCLI, smallBundle, err := p.roundTrip("small", 1_000_000)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	largeCLI, largeBundle, err := p.roundTrip("large", largePackage)
	growth := func(name string, small, large float64) result {
		return result{name + ", MiB more for 500 MB", large - small, atMost(memoryAllowance),
			fmt.Sprintf("a peak of %.1f against %.1f; all took %v", large, small, time.Since(start).Round(time.Second))}
	}
	return []result{growth("CLI", smallCLI, largeCLI), growth("bundle", smallBundle, largeBundle)}, err
}

// roundTrip deploys, calls and downloads a function with so many bytes of data. It returns the peaks in MiB.
func (p platform) roundTrip(name string, size int64) (cli, bundle float64, err error) {
	path := p.code + ".data"
	data, err := os.Create(path)
	if err != nil {
		return 0, 0, err
	}
	_, err = io.CopyN(data, rand.Reader, size)
	if err := errors.Join(err, data.Close()); err != nil {
		return 0, 0, err
	}
	for _, args := range [][]string{
		{"pkg", "create", "--name", name, "--env", "node", "--deploy", p.code, "--deploy", path},
		{"fn", "create", "--name", name, "--pkg", name, "--url", "/" + name},
		{"pkg", "getdeploy", "--name", name, "-o", path},
	} {
		cmd := p.Command(args...)
		if output, err := cmd.CombinedOutput(); err != nil {
			return 0, 0, fmt.Errorf("fission %q: %w: %s", args, err, output)
		}
		cli = max(cli, peakOfEnded(cmd))
	}
	if _, err := timeHello(p.Router + "/" + name); err != nil {
		return 0, 0, err
	}
	bundle, err = memoryOf(p.Process.Pid, "VmHWM")
	return cli, bundle, errors.Join(err, os.Remove(path))
}

func peakOfEnded(cmd *exec.Cmd) float64 {
	return float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
}
