package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// talker is a function in three forms: one that logs a numbered line for each call, the same after
// it has pointed its stdout at /dev/null, and one with no such line.
type talker struct {
	image string
	// source has a place for discard, and one for print.
	source, discard, print string
}

func talkers() []talker {
	return []talker{{
		image:   "node",
		source:  "%s\nlet calls = 0;\nmodule.exports = async ({ request }) => {\n%s\nreturn " + answer + ";\n};",
		discard: "const fs = require('fs'); fs.closeSync(1); fs.openSync('/dev/null', 'w');",
		print:   "console.log(`${++calls} calls so far, and this one is a ${request.method} of ${request.url}`);",
	}, {
		image:   "python",
		source:  "import itertools, os\n%s\ncalls = itertools.count(1)\ndef main():\n    %s\n    return 'hello\\n'",
		discard: "os.dup2(os.open('/dev/null', os.O_WRONLY), 1)",
		print:   "print(f'{next(calls)} calls so far, and this one went to process {os.getpid()}')",
	}}
}

// loggingCost compares the time that a call takes, at full load, with its line kept and discarded.
// A ratio of 1.25 is 80% of the throughput.
func loggingCost(dir string) (results []result, err error) {
	p, err := startPlatform(dir, "logging", "null")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, p.Stop()) }()
	if _, err := p.Fission("env", "create", "--name", "python", "--image", "python", "--poolsize", "1"); err != nil {
		return nil, err
	}
	for _, t := range talkers() {
		kept := &talking{platform: p, name: t.image + "-kept", source: fmt.Sprintf(t.source, "", t.print), logs: true}
		discarded := &talking{platform: p, name: t.image + "-discarded", source: fmt.Sprintf(t.source, t.discard, t.print)}
		silent := &talking{platform: p, name: t.image + "-silent", source: fmt.Sprintf(t.source, "", "")}
		forms := []*talking{kept, discarded, silent}
		for _, form := range forms {
			if err := form.deploy(dir, t.image); err != nil {
				return nil, err
			}
		}
		// Short rounds in turn, so that a disturbance falls on all alike.
		for range 7 {
			for _, form := range forms {
				if err := form.load(); err != nil {
					return nil, fmt.Errorf("%s: %w", form.name, err)
				}
			}
		}
		results = append(results, ratio("time of a call that logs, over one whose output is discarded, "+t.image,
			kept.costs, discarded.costs, atMost(1.25),
			fmt.Sprintf("%d a second against %d, and %d with no line", kept.rate(), discarded.rate(), silent.rate())))
	}
	return results, nil
}

// talking is a deployed form of a talker.
type talking struct {
	platform          platform
	name, source, url string
	logs              bool
	calls             int
	costs             []time.Duration
}

func (t *talking) rate() int64 { return int64(time.Second / median(t.costs)) }

func (t *talking) deploy(dir, environment string) error {
	code := filepath.Join(dir, t.name)
	if err := os.WriteFile(code, []byte(t.source), 0o600); err != nil {
		return err
	}
	t.url = t.platform.Router + "/" + t.name
	if _, err := t.platform.Fission("fn", "create", "--name", t.name, "--env", environment, "--code", code, "--url", "/"+t.name,
		"--requestsperpod", "1000", "--concurrency", "1"); err != nil {
		return err
	}
	_, err := timeHello(t.url)
	return err
}

// load runs a round. It lasts until its lines are in the store, so that no work is left to the next.
func (t *talking) load() error {
	began := time.Now()
	done, err := usualLoad(t.url).run(2)
	if err != nil {
		return err
	}
	t.calls += done.requests
	for stored := false; !stored; {
		last, err := t.lastLines()
		switch {
		case err != nil:
			return err
		case !t.logs && len(last) > 0:
			return fmt.Errorf("its output was not discarded: %s", last[0])
		case time.Since(began) > time.Minute:
			return errors.New("its lines have not been stored")
		}
		stored = !t.logs
		for _, line := range last {
			var number int
			_, _ = fmt.Sscan(line, &number) // Every line has one.
			stored = stored || number >= t.calls
		}
	}
	t.costs = append(t.costs, time.Since(began)/time.Duration(done.requests))
	metrics, err := get(t.platform.Internal + "/metrics")
	if err == nil && !strings.Contains(metrics, "\nfission_log_lines_dropped_total 0\n") {
		err = errors.New("lines were dropped")
	}
	return err
}

func (t *talking) lastLines() ([]string, error) {
	text, err := t.platform.Command("fn", "logs", "--name", t.name).Output()
	return strings.FieldsFunc(string(text), func(c rune) bool { return c == '\n' }), err
}
