package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

//go:embed function.js
var functionCode string

const (
	environment = "soak"
	// functionTimeout is also how long an instance outlives a lease that has lapsed.
	functionTimeout = 20 * time.Second
)

// function is one that the soak deploys.
type function struct {
	name             string
	slots, instances int
}

// functions are those that last through a run. Callers outnumber the slots of the first two.
type functions struct {
	single, shared function
	// rolling is updated again and again.
	rolling function
	// worker gets the messages, the asynchronous calls and the timer's runs.
	worker function
	// quiet is called only around a cut, so its router cannot know what has become of its instance.
	quiet function
}

func newFunctions() functions {
	return functions{
		single: function{"single", 1, 2}, shared: function{"shared", 3, 1}, rolling: function{"rolling", 2, 1},
		worker: function{"worker", 8, 1}, quiet: function{"quiet", 1, 1},
	}
}

func (f functions) all() []function {
	return []function{f.single, f.shared, f.rolling, f.worker, f.quiet}
}

// passing is a function that is created, called and deleted.
func passing(number int) function { return function{fmt.Sprint("passing-", number), 1, 1} }

func (f functions) slotsOf(name string) int {
	for _, fn := range f.all() {
		if fn.name == name {
			return fn.slots
		}
	}
	return passing(0).slots
}

// writeCode returns the path of a function's code, with so many bytes of padding. The next call replaces it.
func (s *soak) writeCode(fn function, version, padding int) (string, error) {
	self, err := json.Marshal(map[string]any{"name": fn.name, "version": version, "witness": s.witness.url})
	if err != nil {
		return "", err
	}
	path := filepath.Join(s.dir, "function.js")
	return path, os.WriteFile(path, fmt.Appendf(nil, "const self = %s;\n%s//%s\n", self, functionCode, strings.Repeat("x", padding)), 0o600)
}

func (s *soak) fission(args ...string) error {
	_, err := s.platform.client().Fission(args...)
	return err
}

// create gives the function a route of its own name, at version zero.
func (s *soak) create(fn function, padding int) error {
	code, err := s.writeCode(fn, 0, padding)
	if err != nil {
		return err
	}
	return s.fission("fn", "create", "--name", fn.name, "--env", environment, "--code", code, "--url", "/"+fn.name, "--method", "POST",
		"--requestsperpod", fmt.Sprint(fn.slots), "--concurrency", fmt.Sprint(fn.instances), "--fntimeout", fmt.Sprint(functionTimeout.Seconds()))
}

func (s *soak) update(fn function, version int) error {
	code, err := s.writeCode(fn, version, 0)
	if err != nil {
		return err
	}
	return s.fission("fn", "update", "--name", fn.name, "--code", code)
}

func (s *soak) deployAll() error {
	if err := s.fission("env", "create", "--name", environment, "--image", "node", "--poolsize", "2", "--graceperiod", "10"); err != nil {
		return err
	}
	for _, fn := range s.functions.all() {
		if err := s.create(fn, 0); err != nil {
			return err
		}
	}
	if err := s.fission("mqt", "create", "--name", "soak", "--function", s.functions.worker.name, "--topic", s.topic); err != nil {
		return err
	}
	return s.fission("timer", "create", "--name", "soak", "--function", s.functions.worker.name, "--cron", "@every 1s")
}
