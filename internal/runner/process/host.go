// Package process runs instances and builds as processes of this machine. Instances are reached over
// Unix sockets.
package process

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"example.com/fission-bundle/environments"
	"example.com/fission-bundle/internal/capture"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/sandbox"
)

// Config is what a Runner or a Builder needs from its host.
type Config struct {
	// Scratch is a directory for it alone. Whatever is in it is removed.
	Scratch string
	// Cache is a directory that is kept. A Runner and a Builder can share one.
	Cache   string
	Sandbox *sandbox.Sandbox
	// Node, Python and Go name those programs: a path, or a name on PATH.
	Node, Python, Go string
	// Bundle is the path of fission-bundle, which holds the runtimes that need no interpreter.
	Bundle string
	// Environ is the bundle's environment, of which processes inherit very little.
	Environ []string
	Log     *slog.Logger

	// Echo takes all that instances print, and Logs what they print once they have a function. Nil discards.
	Echo, Logs *capture.Shipper
	NewFetcher func(runner.Site) runner.Fetcher
	// CaveatsChanged is called when those of environments may have.
	CaveatsChanged func()
}

// platformDir is where a process with its own root finds the platform's files.
const platformDir = "/.fission"

var errNoBundle = errors.New("it is part of the fission-bundle program, whose path was not given")

// host is what instances and builds share: the machine's tools, and the built-in environments' files.
type host struct {
	Config
	scratch scratch
	tools   map[string]*tool
}

func newHost(config Config) (*host, error) {
	s, err := newScratch(config.Scratch)
	if err == nil {
		err = os.CopyFS(s.environments(), environments.Files())
	}
	if err == nil && config.Cache != "" {
		config.Cache, err = filepath.Abs(config.Cache)
	}
	scripts, _ := filepath.Glob(filepath.Join(s.environments(), "builders", "*", "build")) // An embedded file has no mode.
	for _, script := range scripts {
		err = errors.Join(err, os.Chmod(script, 0o755))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot prepare %s: %w", config.Scratch, err)
	}
	return &host{Config: config, scratch: s, tools: toolsOf(config)}, nil
}

// mount lets a process see a file or directory, and returns the path at which it does.
func (h *host) mount(spec *sandbox.Spec, m sandbox.Mount) string {
	spec.Mounts = append(spec.Mounts, m)
	return h.Sandbox.Path(m)
}

// mountOwn makes a directory in the process's own, which it sees at its root.
func (h *host) mountOwn(spec *sandbox.Spec, dir, name string) (string, error) {
	own := sandbox.Mount{From: filepath.Join(dir, name), At: "/" + name, Writable: true}
	return h.mount(spec, own), os.Mkdir(own.From, 0o700)
}

func (h *host) mountEnvironments(spec *sandbox.Spec) string {
	return h.mount(spec, sandbox.Mount{From: h.scratch.environments(), At: platformDir + "/environments"})
}

func (h *host) mountBundle(spec *sandbox.Spec) string {
	return h.mount(spec, sandbox.Mount{From: h.Bundle, At: platformDir + "/fission-bundle"})
}

// expose lets a process read paths of this machine. Of one that holds the user's home, or is their
// ~/.local, it gets only the programs and libraries.
func (h *host) expose(spec *sandbox.Spec, paths ...string) {
	personal := filepath.Join(h.getenv("HOME"), ".local")
	for _, p := range slices.Sorted(slices.Values(paths)) {
		switch p = filepath.Clean(p); {
		case !filepath.IsAbs(p), p == "/", p == "/tmp", p == filepath.Clean(os.TempDir()):
		case slices.ContainsFunc(spec.Mounts, func(m sandbox.Mount) bool { return m.At == "" && sandbox.Holds(m.From, p) }):
		case sandbox.Holds(p, personal):
			spec.Mounts = append(spec.Mounts, sandbox.Mount{From: filepath.Join(p, "bin")}, sandbox.Mount{From: filepath.Join(p, "lib")})
		default:
			spec.Mounts = append(spec.Mounts, sandbox.Mount{From: p})
		}
	}
}

func (h *host) getenv(name string) string { return lookUp(h.Environ, name) }

// lookUp returns the last value that a list of variables has for a name.
func lookUp(variables []string, name string) string {
	for _, variable := range slices.Backward(variables) {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}

// newSpec returns a process with its own /tmp, and the little of the bundle's environment that all
// get. Of two values for a name, the later counts.
func (h *host) newSpec(dir string) (*sandbox.Spec, error) {
	spec := &sandbox.Spec{Private: filepath.Join(dir, "sandbox"), Variables: []string{"PATH=/usr/local/bin:/usr/bin:/bin", "LANG=C.UTF-8"}}
	for _, name := range []string{"PATH", "LANG", "LC_ALL", "TZ", "LD_LIBRARY_PATH"} {
		if value := h.getenv(name); value != "" {
			spec.Variables = append(spec.Variables, name+"="+value)
		}
	}
	h.expose(spec, filepath.SplitList(h.getenv("LD_LIBRARY_PATH"))...)
	if err := os.MkdirAll(spec.Private, 0o700); err != nil {
		return nil, err
	}
	if !h.Sandbox.OwnRoot() { // Under Landlock, Node.js would find it and fail to read it.
		h.mount(spec, sandbox.Mount{From: h.scratch.manifest()})
	}
	temp, err := h.mountOwn(spec, dir, "tmp")
	spec.WorkDir, spec.Variables = temp, append(spec.Variables, "HOME="+temp, "TMPDIR="+temp)
	return spec, err
}

func (h *host) equip(spec *sandbox.Spec, with installation) {
	h.expose(spec, with.Dirs...)
	spec.Variables = append(spec.Variables, with.Variables...)
}

// statedVariables are those of a container that have a value of their own.
func statedVariables(container *corev1.Container) (variables []string) {
	if container != nil {
		for _, variable := range container.Env {
			if variable.ValueFrom == nil {
				variables = append(variables, variable.Name+"="+variable.Value)
			}
		}
	}
	return variables
}

// builtInName reduces an image, such as ghcr.io/fission/node-env-22:1.2, to the language it is for.
func builtInName(image, suffix string) string {
	name, _, _ := strings.Cut(path.Base(strings.ToLower(image)), "@")
	name, _, _ = strings.Cut(name, ":")
	name, _, _ = strings.Cut(name, suffix)
	return runner.BuiltIn(name)
}
