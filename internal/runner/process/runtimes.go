package process

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/fission-bundle/internal/runner"
)

// BinaryRuntimeFlag is the flag that makes fission-bundle the binary runtime.
const BinaryRuntimeFlag = "binary-runtime"

// launch is how to start a runtime.
type launch struct {
	command     []string
	variables   []string
	description string
}

// runtime is a built-in runtime. It looks for its interpreter until it has found it once.
type runtime struct {
	locate func(context.Context) (launch, error)

	mu    sync.Mutex
	found *launch
}

func (r *runtime) find(ctx context.Context) (launch, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.found == nil {
		how, err := r.locate(ctx)
		if err != nil {
			return launch{}, err
		}
		r.found = &how
	}
	return *r.found, nil
}

func (r *runtime) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.found = nil
}

func builtInRuntimes(config Config, dir string) map[string]*runtime {
	node := interpreter{
		title: "Node.js", flag: "--node", program: cmp.Or(config.Node, "node"), oldest: []int{18, 19},
		probe: []string{"-p", `JSON.stringify({path: process.execPath, version: process.versions.node.split(".").map(n => parseInt(n))})`},
		args:  []string{filepath.Join(dir, "node", "server.js")},
	}
	python := interpreter{
		title: "Python", flag: "--python", program: cmp.Or(config.Python, "python3"), oldest: []int{3, 9},
		// Instances have a home of their own, and must still find what pip installed in the user's.
		probe: []string{"-c", `import json, site, sys; print(json.dumps({"path": sys.executable, "version": sys.version_info[:3],` +
			` "variables": ["PYTHONUSERBASE=" + site.getuserbase()]}))`},
		args: []string{"-u", filepath.Join(dir, "python", "server.py")},
	}
	return map[string]*runtime{
		"node":   {locate: func(ctx context.Context) (launch, error) { return node.locate(ctx, config.Environ) }},
		"python": {locate: func(ctx context.Context) (launch, error) { return python.locate(ctx, config.Environ) }},
		"binary": {locate: func(context.Context) (launch, error) {
			if config.Bundle == "" {
				return launch{}, errors.New("the binary runtime is part of the fission-bundle program, whose path was not given")
			}
			return launch{command: []string{config.Bundle, "--" + BinaryRuntimeFlag}}, nil
		}},
	}
}

// runtimeName reduces an image, such as ghcr.io/fission/node-env-22:1.2, to the language it is for.
func runtimeName(image string) string {
	name, _, _ := strings.Cut(path.Base(strings.ToLower(image)), "@")
	name, _, _ = strings.Cut(name, ":")
	name, _, _ = strings.Cut(name, "-env")
	return runner.BuiltIn(name)
}

// interpreter is a program of the host that runs a built-in runtime.
type interpreter struct {
	title, flag, program string
	oldest               []int
	// probe makes it print its own path and version as JSON.
	probe []string
	args  []string
}

// locate asks the program where it really is: a version manager's shim is slow, and needs an
// environment that instances do not get.
func (i interpreter) locate(ctx context.Context, environ []string) (launch, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	remedy := fmt.Sprintf("install %s %s or later, or start fission-bundle with %s PATH", i.title, dotted(i.oldest), i.flag)
	probe := exec.CommandContext(ctx, i.program, i.probe...)
	probe.Env, probe.WaitDelay = environ, time.Second
	output, err := probe.Output()
	if failed, ran := errors.AsType[*exec.ExitError](err); ran {
		return launch{}, fmt.Errorf("%s does not work as a %s interpreter (%w: %.300s); %s", i.program, i.title, err, bytes.TrimSpace(failed.Stderr), remedy)
	} else if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return launch{}, fmt.Errorf("the %s interpreter was not found (%w); %s", i.title, err, remedy)
	} else if err != nil {
		return launch{}, fmt.Errorf("cannot run %s, the interpreter of %s: %w", i.program, i.flag, err)
	}
	var self struct {
		Path      string
		Version   []int
		Variables []string
	}
	output = bytes.TrimSpace(output)
	lastLine := output[bytes.LastIndexByte(output, '\n')+1:] // A shim may print something first.
	if json.Unmarshal(lastLine, &self) != nil || self.Path == "" {
		return launch{}, fmt.Errorf("%s is not a %s interpreter; %s", i.program, i.title, remedy)
	}
	if slices.Compare(self.Version, i.oldest) < 0 {
		return launch{}, fmt.Errorf("%s is %s %s, which is too old; %s", self.Path, i.title, dotted(self.Version), remedy)
	}
	return launch{
		command:     append([]string{self.Path}, i.args...),
		variables:   self.Variables,
		description: fmt.Sprintf("%s %s at %s", i.title, dotted(self.Version), self.Path),
	}, nil
}

func dotted(version []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(version), "[]"), " ", ".")
}

// inherited is the little of the bundle's environment that instances get.
func inherited(environ []string) []string {
	variables := []string{"PATH=/usr/local/bin:/usr/bin:/bin", "LANG=C.UTF-8"}
	for _, variable := range environ {
		switch name, _, _ := strings.Cut(variable, "="); name {
		case "PATH", "LANG", "LC_ALL", "TZ", "LD_LIBRARY_PATH":
			variables = append(variables, variable)
		}
	}
	return variables
}
