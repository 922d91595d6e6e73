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
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	nodeProbe = `JSON.stringify({path: process.execPath, version: process.versions.node, dirs: [path.resolve(process.execPath, "../..")]})`
	// Instances have a home of their own, and must still find what pip installed in the user's.
	pythonProbe = `import sys; del sys.path[0]
import importlib.util, json, site
print(json.dumps({"path": sys.executable, "version": "%d.%d.%d" % sys.version_info[:3], "dirs": [sys.prefix, sys.base_prefix] + sys.path,
  "variables": ["PYTHONUSERBASE=" + site.getuserbase()], "hasFlask": bool(importlib.util.find_spec("flask"))}))`
)

// tool is a program of the host that runtimes or builders need. It is looked for until it has been found once.
type tool struct {
	title, noun, flag, program, oldest string
	environ                            []string
	// probe is the arguments that make it describe itself, and parse reads that.
	probe []string
	parse func([]byte) installation
	// memo is for a tool whose answer depends on nothing but its program.
	memo memo

	mu    sync.Mutex
	found installation
}

// installation is what a tool says of itself.
type installation struct {
	Path, Version string
	// Dirs hold its files, and Variables are those that it needs.
	Dirs, Variables []string
	HasFlask        bool
}

// toolsOf returns the tools by the name of the runtime and builder that they are for.
func toolsOf(config Config) map[string]*tool {
	return map[string]*tool{
		"node": {title: "Node.js", noun: "interpreter", flag: "--node", program: cmp.Or(config.Node, "node"), oldest: "18.19",
			environ: config.Environ, probe: []string{"-p", nodeProbe}, parse: parseLastLine, memo: memoIn(config.Cache, "node")},
		"python": {title: "Python", noun: "interpreter", flag: "--python", program: cmp.Or(config.Python, "python3"), oldest: "3.9",
			environ: config.Environ, probe: []string{"-E", "-c", pythonProbe}, parse: parseLastLine},
		"go": {title: "Go", noun: "toolchain", flag: "--go", program: cmp.Or(config.Go, "go"), oldest: "1.21",
			environ: config.Environ, probe: []string{"-C", "/", "env", "-json", "GOROOT", "GOVERSION"}, parse: parseGoEnv},
	}
}

// parseLastLine allows for a shim that prints something first.
func parseLastLine(output []byte) (self installation) {
	output = bytes.TrimSpace(output)
	_ = json.Unmarshal(output[bytes.LastIndexByte(output, '\n')+1:], &self) // With no path, it is refused.
	return self
}

func parseGoEnv(output []byte) installation {
	var env struct{ GOROOT, GOVERSION string }
	if json.Unmarshal(output, &env) != nil || env.GOROOT == "" {
		return installation{}
	}
	return installation{Path: filepath.Join(env.GOROOT, "bin", "go"), Version: strings.TrimPrefix(env.GOVERSION, "go"), Dirs: []string{env.GOROOT}}
}

func (t *tool) find(ctx context.Context) (_ installation, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.found.Path == "" {
		t.found, err = t.locate(ctx)
	}
	return t.found, err
}

func (t *tool) forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.found = installation{}
	t.memo.discard()
}

// locate asks the program where it really is: a version manager's shim is slow, and needs an
// environment that instances do not get.
func (t *tool) locate(ctx context.Context) (none installation, err error) {
	program := stampOf(t.program)
	if known, valid := t.memo.recall(program); valid && t.suits(known) {
		return known, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	remedy := fmt.Sprintf("install %s %s or later, or start fission-bundle with %s PATH", t.title, t.oldest, t.flag)
	probe := exec.CommandContext(ctx, t.program, t.probe...)
	probe.Env, probe.WaitDelay = t.environ, time.Second
	output, err := probe.Output()
	if failed, ran := errors.AsType[*exec.ExitError](err); ran {
		return none, fmt.Errorf("%s does not work as a %s %s (%w: %.300s); %s", t.program, t.title, t.noun, err, bytes.TrimSpace(failed.Stderr), remedy)
	} else if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return none, fmt.Errorf("the %s %s was not found (%w); %s", t.title, t.noun, err, remedy)
	} else if err != nil {
		return none, fmt.Errorf("cannot run %s, the %s of %s: %w", t.program, t.noun, t.flag, err)
	}
	self := t.parse(output)
	if self.Path == "" {
		return none, fmt.Errorf("%s is not a %s %s; %s", t.program, t.title, t.noun, remedy)
	}
	if !t.suits(self) {
		return none, fmt.Errorf("%s is %s %s, which is too old; %s", self.Path, t.title, self.Version, remedy)
	}
	self.Dirs = append(self.Dirs, filepath.Dir(self.Path))
	t.memo.keep(program, self)
	return self, nil
}

func (t *tool) suits(self installation) bool {
	return slices.Compare(numbers(self.Version), numbers(t.oldest)) >= 0
}

func numbers(version string) (parts []int) {
	for part := range strings.FieldsFuncSeq(version, func(r rune) bool { return r < '0' || r > '9' }) {
		number, _ := strconv.Atoi(part) // It has only digits.
		parts = append(parts, number)
	}
	return parts
}

func (t *tool) describe(ctx context.Context) string {
	self, err := t.find(ctx)
	if err != nil {
		return "not available: " + err.Error()
	}
	return fmt.Sprintf("%s %s at %s", t.title, self.Version, self.Path)
}
