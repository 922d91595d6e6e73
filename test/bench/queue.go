package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	backlog = 10_000
	// publishers is how many fill a backlog together.
	publishers = 8
)

// consumer fills a backlog, and makes so many calls at once to a function for its messages.
type consumer func(p platform, function string, concurrency int) (finish func() error, err error)

// queueRate compares the time that a trigger and a bare JetStream consumer take to drain a backlog.
func queueRate(dir string) (results []result, err error) {
	tally, err := buildProgram(dir, "tally")
	if err != nil {
		return nil, err
	}
	p, err := startPlatform(dir, "queue", "null", "--node", tally)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, p.Stop()) }()
	for _, concurrency := range []int{4, 32} {
		times := map[string][]time.Duration{}
		for round := range rounds {
			for _, side := range []struct {
				name  string
				start consumer
			}{{"bare", bareConsumer(dir, filepath.Join(dir, "queue"))}, {"trigger", startTrigger}} {
				took, err := drain(p, fmt.Sprintf("%s-%d-%d", side.name, concurrency, round), concurrency, side.start)
				if err != nil {
					return nil, fmt.Errorf("%s, %d at once: %w", side.name, concurrency, err)
				}
				times[side.name] = append(times[side.name], took)
			}
		}
		ours, floor := median(times["trigger"]), median(times["bare"])
		rates := fmt.Sprintf("%.0f messages a second against %.0f", backlog/ours.Seconds(), backlog/floor.Seconds())
		results = append(results, ratio(fmt.Sprintf("time to drain over a bare consumer's, %d at once", concurrency), times["trigger"], times["bare"], atMost(2), rates))
	}
	return results, nil
}

// drain runs one round, with a new function that holds its first calls until the backlog is whole.
func drain(p platform, function string, concurrency int, start consumer) (time.Duration, error) {
	url, err := p.deploy(function, "--requestsperpod", "1000", "--concurrency", "1", "--fntimeout", "600")
	if err != nil {
		return 0, err
	}
	finish, err := start(p, function, concurrency)
	if err != nil {
		return 0, err
	}
	time.Sleep(settle)
	began := time.Now()
	_, err = get(fmt.Sprintf("%s?drain=%d", url, backlog))
	took := time.Since(began)
	if err := errors.Join(err, finish()); err != nil {
		return 0, err
	}
	report, err := get(url)
	if want := fmt.Sprintf("%d held, %d calls, %d messages", concurrency, backlog, backlog); err == nil && report != want {
		err = fmt.Errorf("the function had %s, and not %s", report, want)
	}
	_, removal := p.Fission("fn", "delete", "--name", function)
	return took, errors.Join(err, removal)
}

// fill publishes the backlog, each message a number in 100 bytes.
func fill(newPublisher func() func(string) error) error {
	var group errgroup.Group
	for first := range publishers {
		publish := newPublisher()
		group.Go(func() (err error) {
			for number := first; number < backlog && err == nil; number += publishers {
				err = publish(fmt.Sprintf("%0100d", number))
			}
			return err
		})
	}
	return group.Wait()
}

func startTrigger(p platform, function string, concurrency int) (finish func() error, err error) {
	if _, err := p.Fission("mqt", "create", "--name", function, "--function", function, "--topic", function, "--concurrency", strconv.Itoa(concurrency)); err != nil {
		return nil, err
	}
	return func() error {
		err := awaitAcknowledged(func() (uint64, error) { return p.Depth(function) })
		_, removal := p.Fission("mqt", "delete", "--name", function)
		return errors.Join(err, removal)
	}, fill(func() func(string) error { return p.Publisher(function) })
}

// awaitAcknowledged allows a second, so that acknowledgements cannot be put off until the clock has stopped.
func awaitAcknowledged(pending func() (uint64, error)) error {
	for deadline := time.Now().Add(time.Second); ; time.Sleep(10 * time.Millisecond) {
		if left, err := pending(); err != nil || left == 0 {
			return err
		} else if time.Now().After(deadline) {
			return fmt.Errorf("%d messages are not acknowledged", left)
		}
	}
}
