package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/sandbox"
	"example.com/fission-bundle/internal/workshop"
)

// cacheLifetime is how long the cache of an environment that builds nothing is kept.
const cacheLifetime = 30 * 24 * time.Hour

// The names of a build's files, in its own directory.
const packagesDir, sourceName, outputName = "packages", "source", "deployment"

// Builder is a runner.Builder.
type Builder struct{ *host }

// NewBuilder prepares the scratch directory, and removes the caches that have gone out of use.
func NewBuilder(config Config) (*Builder, error) {
	h, err := newHost(config)
	if err != nil {
		return nil, err
	}
	b := &Builder{h}
	caches, _ := os.ReadDir(b.caches()) // There may be none yet.
	for _, cache := range caches {
		if info, err := cache.Info(); err == nil && time.Since(info.ModTime()) > cacheLifetime {
			_ = datadir.RemoveTree(filepath.Join(b.caches(), cache.Name())) // The next start tries again.
		}
	}
	return b, nil
}

// Close removes the scratch directory. Every build must have ended.
func (b *Builder) Close() error { return b.scratch.remove() }

func (b *Builder) caches() string { return filepath.Join(b.Cache, "builds") }

// Build implements [runner.Builder].
func (b *Builder) Build(ctx context.Context, job runner.Job) error {
	dir := filepath.Join(b.scratch.dir, "build-"+uniqueID())
	defer func() { _ = datadir.RemoveTree(dir) }() // The next start of the bundle removes what is left.
	err := b.buildIn(ctx, job, dir)
	if err != nil && ctx.Err() == nil && datadir.LacksRoom(b.scratch.dir) { // The command's own words are only in the log.
		return fmt.Errorf("the disk of the platform's data directory is full (%w); make room there, and run: fission pkg rebuild --name %s -n %s",
			err, job.Package, job.Environment.Namespace)
	}
	return err
}

func (b *Builder) buildIn(ctx context.Context, job runner.Job, dir string) error {
	spec, err := b.specFor(ctx, job, dir)
	if err != nil {
		return err
	}
	packages, err := b.mountOwn(spec, dir, packagesDir)
	if err != nil {
		return err
	}
	source := filepath.Join(dir, packagesDir, sourceName)
	wrapper, err := workshop.LayOut(ctx, job.Source, source, job.Command)
	if err != nil {
		return err
	}
	spec.WorkDir = packages
	if info, err := os.Stat(source); err == nil && info.IsDir() {
		spec.WorkDir = filepath.Join(packages, sourceName)
	}
	spec.Variables = append(spec.Variables, "SRC_PKG="+filepath.Join(packages, sourceName), "DEPLOY_PKG="+filepath.Join(packages, outputName))
	command := slices.Clone(job.Command)
	if command[0] == "/build" { // Where Fission's images have theirs.
		command[0] = "build"
	}
	// The shell only looks the command up, among the files that the build sees. It reads no argument.
	spec.Output, spec.Command = job.Log, append([]string{"/bin/sh", "-c", `exec "$@"`, "sh"}, command...)

	switch err := b.run(ctx, spec); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, sandbox.ErrMemory):
		return fmt.Errorf("the build was killed because it used more than its %s of memory; raise the limit in the environment's builder.container.resources",
			resource.NewQuantity(spec.MemoryLimit, resource.BinarySI))
	case err != nil:
		return fmt.Errorf("the build command failed: %w", err)
	}
	deployment, err := workshop.Collect(filepath.Join(dir, packagesDir, outputName), wrapper)
	if err != nil {
		return err
	}
	defer deployment.Close()
	return job.Deliver(ctx, deployment)
}

// specFor describes the builds of an environment: their tools, cache and variables.
func (b *Builder) specFor(ctx context.Context, job runner.Job, dir string) (*sandbox.Spec, error) {
	env := job.Environment
	name := builtInName(env.Spec.Builder.Image, "-builder")
	if name == "" || name == "static" {
		return nil, fmt.Errorf("image %q is none of the built-in builders, and only those run outside a cluster; use node, python, go or binary",
			env.Spec.Builder.Image)
	}
	spec, err := b.newWorkSpec(dir)
	if err != nil {
		return nil, err
	}
	tools, err := b.mountTools(ctx, spec, dir, name)
	if err != nil {
		return nil, err
	}
	cache := sandbox.Mount{From: filepath.Join(b.caches(), env.Namespace+"."+env.Name), At: platformDir + "/cache", Writable: true}
	if err := errors.Join(os.MkdirAll(cache.From, 0o700), os.Chtimes(cache.From, time.Now(), time.Now())); err != nil {
		return nil, err
	}
	spec.Variables = append(spec.Variables, "FISSION_BUILD_CACHE="+b.mount(spec, cache))
	if b.Bundle != "" {
		spec.Variables = append(spec.Variables, "FISSION_BUNDLE="+b.mountBundle(spec))
	} else if name == "go" {
		return nil, fmt.Errorf("the Go builder cannot start: %w", errNoBundle)
	}
	for name, value := range job.Variables {
		spec.Variables = append(spec.Variables, name+"="+value)
	}
	container := env.Spec.Builder.Container
	if spec.Variables = append(spec.Variables, statedVariables(container)...); container != nil {
		spec.MemoryLimit = container.Resources.Limits.Memory().Value()
	}
	path := slices.Concat([]string{filepath.Join(b.mountEnvironments(spec), "builders", name)}, tools, []string{lookUp(spec.Variables, "PATH")})
	spec.Variables = append(spec.Variables, "PATH="+strings.Join(path, ":"))
	return spec, nil
}

// mountTools gives a build every tool that is there, and fails without the one that its builder is
// for. It returns directories for PATH, in which the usual names lead to the tools that the flags chose.
func (b *Builder) mountTools(ctx context.Context, spec *sandbox.Spec, dir, needed string) ([]string, error) {
	aliases := sandbox.Mount{From: filepath.Join(dir, "bin"), At: platformDir + "/bin"}
	path, failure := []string{b.mount(spec, aliases)}, os.Mkdir(aliases.From, 0o700)
	alias := func(name, program, args string) {
		script := fmt.Sprintf("#!/bin/sh\nexec '%s' %s \"$@\"\n", strings.ReplaceAll(program, "'", `'\''`), args)
		failure = errors.Join(failure, os.WriteFile(filepath.Join(aliases.From, name), []byte(script), 0o700))
	}
	for _, name := range []string{"node", "python", "go"} {
		found, err := b.tools[name].find(ctx)
		if err != nil && name == needed {
			return nil, err
		} else if err != nil {
			continue
		}
		b.equip(spec, found)
		path = append(path, filepath.Dir(found.Path)) // For npm, gofmt and the like.
		if alias(name, found.Path, ""); name == "python" {
			alias("python3", found.Path, "")
			alias("pip", found.Path, "-m pip")
			alias("pip3", found.Path, "-m pip")
		}
	}
	return path, failure
}
