package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"example.com/fission-bundle/test/internal/harness"
)

// memoryOf reads one of a process's figures, such as VmRSS, in MiB.
func memoryOf(pid int, figure string) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	match := regexp.MustCompile(figure + `:\s*(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return 0, fmt.Errorf("process %d has no %s", pid, figure)
	}
	kibibytes, err := strconv.ParseFloat(string(match[1]), 64)
	return kibibytes / 1024, err
}

// descendantsOf lists a process's children, and theirs.
func descendantsOf(pid int) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid)) // The pattern is valid.
	for _, list := range lists {
		text, _ := os.ReadFile(list) // A thread may have ended.
		for field := range strings.FieldsSeq(string(text)) {
			if child, err := strconv.Atoi(field); err == nil {
				pids = append(append(pids, child), descendantsOf(child)...)
			}
		}
	}
	return pids
}

// awaitQuiet returns once a bundle has its warm runtimes, and has used next to no processor time for half a second.
func awaitQuiet(b *harness.Bundle) error {
	if err := awaitFullPool(&b.Client); err != nil {
		return err
	}
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); {
		if used, err := processorTimeOver(500*time.Millisecond, b.Process.Pid); err != nil || used <= 10*time.Millisecond {
			return err
		}
	}
	return errors.New("the bundle stays busy")
}

func processorTimeOver(period time.Duration, pid int) (time.Duration, error) {
	before, err := processorTime(pid)
	if err != nil {
		return 0, err
	}
	time.Sleep(period)
	after, err := processorTime(pid)
	return after - before, err
}

// processorTime is what a process has used in user and kernel mode, without its children.
func processorTime(pid int) (time.Duration, error) {
	const tick = 10 * time.Millisecond // Linux reports in these, whatever its own clock.
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0, err
	}
	afterName := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	var user, kernel time.Duration
	_, err = fmt.Sscan(afterName[11]+" "+afterName[12], &user, &kernel)
	return (user + kernel) * tick, err
}
