package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	// settlingTime is how long a process gets to let go of things. Its idle connections last for 90 seconds.
	settlingTime = 2 * time.Minute
	// A run of thoroughRun or more waits for that, to compare the empty platform with its first moments.
	thoroughRun = time.Minute
	// Pools of connections fill as far as the busiest moment needs. SQLite keeps its own, and the broker a file for each stream.
	pooledConnections, lastingConnections = 40, 16
	mebibyte                              = 1 << 20
)

// gauge is a metric that must not rise by more than its slack, and a share of what it was.
type gauge struct {
	check        check
	metric, what string
	unit         float64
	slack, share float64
}

// handleGauges allow for so many more connections. An idle one has a descriptor, and up to two goroutines.
func handleGauges(connections float64) []gauge {
	return []gauge{
		{noGoroutines, "go_goroutines", "goroutines", 1, 2 * connections, 0},
		{noDescriptors, "process_open_fds", "descriptors", 1, connections, 0},
	}
}

func memoryGauges() []gauge {
	return []gauge{
		{memoryLevel, "go_memstats_heap_alloc_bytes", "MiB of heap", mebibyte, 8, 0.25},
		{memoryLevel, "process_resident_memory_bytes", "MiB resident", mebibyte, 32, 0.25},
	}
}

// levels are the metrics of each process, by its name.
type levels map[string]map[string]float64

func (s *soak) readLevels() (levels, error) {
	all := levels{}
	for _, p := range s.platform.processes() {
		text, err := s.fetch(p.internal + "/metrics")
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.name, err)
		}
		all[p.name] = map[string]float64{}
		for line := range strings.Lines(text) {
			name, figure, _ := strings.Cut(strings.TrimSpace(line), " ")
			if value, err := strconv.ParseFloat(figure, 64); err == nil {
				all[p.name][name] = value
			}
		}
	}
	return all, nil
}

func (s *soak) fetch(url string) (string, error) {
	reply, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: 10 * time.Second}).Get(url)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if reply.StatusCode != http.StatusOK {
		return "", refusal{reply.StatusCode, string(text)}
	}
	return string(text), err
}

// risen is nil if a process's gauge is level.
func (g gauge) risen(name string, before, after levels) error {
	was, had := before[name][g.metric]
	now, has := after[name][g.metric]
	if was, now = was/g.unit, now/g.unit; !had || !has {
		return fmt.Errorf("%s has no metric %s", name, g.metric)
	} else if limit := was*(1+g.share) + g.slack; now > limit {
		return fmt.Errorf("%s has gone from %.0f to %.0f %s, and may have %.0f", name, was, now, g.what, limit)
	}
	return nil
}

// auditLevels waits for the gauges to come back to where they were.
func (s *soak) auditLevels(ctx context.Context, before levels, gauges ...gauge) (err error) {
	var after levels
	_ = eventually(ctx, settlingTime, func() (risen error) { // What remains is judged below.
		if after, err = s.readLevels(); err != nil {
			return err
		}
		for name := range before {
			for _, g := range gauges {
				risen = errors.Join(risen, g.risen(name, before, after))
			}
		}
		if risen != nil {
			pause(ctx, time.Second) // A process that is scraped all the time never falls quiet.
		}
		return risen
	})
	if err != nil {
		return err
	}
	for _, p := range s.platform.processes() {
		var figures []string
		for _, g := range gauges {
			risen := g.risen(p.name, before, after)
			s.verdict.judge(g.check, risen == nil, "%v", risen)
			figures = append(figures, fmt.Sprintf("%.0f to %.0f %s", before[p.name][g.metric]/g.unit, after[p.name][g.metric]/g.unit, g.what))
		}
		s.log.Printf("  %s: %s", p.name, strings.Join(figures, ", "))
	}
	return nil
}
