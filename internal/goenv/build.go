package goenv

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// build is one run of the builder.
type build struct {
	// dir is the root of the source, which the build may alter.
	dir       string
	variables []string
	log       io.Writer
}

// Build links the source in SRC_PKG into an executable at DEPLOY_PKG. FISSION_GO_PACKAGE names the
// directory with the handlers, if that is not the root.
func Build(ctx context.Context, environ []string, log io.Writer) error {
	// Whoever runs the builder can override these. The runtime's image may have no C library.
	b := &build{log: log, variables: slices.Concat([]string{"CGO_ENABLED=0"}, environ)}
	source, output := b.getenv("SRC_PKG"), b.getenv("DEPLOY_PKG")
	if !filepath.IsAbs(source) || !filepath.IsAbs(output) {
		return errors.New("SRC_PKG and DEPLOY_PKG must be absolute paths; the builder sets them")
	}
	if _, err := exec.LookPath("go"); err != nil {
		return errors.New("go was not found; install Go 1.21 or later, or start fission-bundle with --go PATH")
	}
	scratch, err := os.MkdirTemp(b.getenv("TMPDIR"), "go-source-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }() // The builder clears TMPDIR too.
	if b.dir, err = asDirectory(source, scratch); err != nil {
		return err
	}
	release, err := b.useCache()
	if err != nil {
		return fmt.Errorf("cannot use FISSION_BUILD_CACHE: %w", err)
	}
	defer release()
	flags, err := b.prepareModule(ctx)
	if err != nil {
		return err
	}
	handlers, err := b.describe(ctx, flags, "./"+filepath.Clean(cmp.Or(b.getenv("FISSION_GO_PACKAGE"), ".")))
	if err != nil {
		return err
	}
	mainDir, err := generateMain(handlers, log)
	if err != nil {
		return err
	}
	// -trimpath lets builds in different directories share the cache, and give the same bytes.
	flags = append(flags, "-trimpath", "-ldflags=-s -w -buildid="+buildID, "-o", output)
	return b.run(ctx, log, slices.Concat([]string{"build"}, flags, []string{mainDir})...)
}

// asDirectory gives a lone file, whose name has been lost, a name and a directory.
func asDirectory(source, scratch string) (string, error) {
	if info, err := os.Stat(source); err != nil || info.IsDir() {
		return source, err
	}
	text, err := os.ReadFile(source)
	if err != nil {
		return "", err
	}
	return scratch, os.WriteFile(filepath.Join(scratch, "function.go"), text, 0o644)
}

// prepareModule makes the source a module, and returns the flags that say where its dependencies are.
func (b *build) prepareModule(ctx context.Context) ([]string, error) {
	flags := []string{"-modcacherw", "-buildvcs=false"} // The first, so that the cache can be deleted.
	if exists(filepath.Join(b.dir, "go.work")) {
		return flags, nil
	}
	b.variables = append(b.variables, "GOWORK=off", "GO111MODULE=on")
	if !exists(filepath.Join(b.dir, "go.mod")) {
		quiet := &build{dir: b.dir, variables: b.variables, log: &bytes.Buffer{}} // It advises what the build does anyway.
		if err := quiet.run(ctx, quiet.log, "mod", "init", "function"); err != nil {
			fmt.Fprint(b.log, quiet.log)
			return nil, err
		}
	}
	if exists(filepath.Join(b.dir, "vendor")) {
		return append(flags, "-mod=vendor"), nil // Not the default for a module older than Go 1.14.
	}
	// This completes go.mod and go.sum. Unlike "go mod tidy", it downloads nothing that only tests need.
	return append(flags, "-mod=mod"), nil
}

// goPackage is what "go list" says of a package. Its files are those that the build constraints select.
type goPackage struct {
	Dir, ImportPath, Name string
	GoFiles, CgoFiles     []string
	IgnoredGoFiles        []string
	Error                 *struct{ Pos, Err string }
}

func (b *build) describe(ctx context.Context, flags []string, dir string) (found goPackage, err error) {
	var listing bytes.Buffer
	if err := b.run(ctx, &listing, slices.Concat([]string{"list", "-e", "-find", "-json"}, flags, []string{dir})...); err != nil {
		return found, err
	}
	if err := json.Unmarshal(listing.Bytes(), &found); err != nil {
		return found, fmt.Errorf("%s is not the directory of one package; name one, as in --buildcmd 'build ./cmd/api'", dir)
	}
	switch {
	case found.Error == nil:
		return found, nil
	case found.Error.Pos != "":
		return found, fmt.Errorf("%s: %s", found.Error.Pos, found.Error.Err)
	case len(found.GoFiles)+len(found.IgnoredGoFiles) == 0:
		return found, fmt.Errorf("%s; put the handlers at the root of the source, or name their directory, as in --buildcmd 'build ./cmd/api'", found.Error.Err)
	}
	return found, errors.New(found.Error.Err)
}

func (b *build) run(ctx context.Context, stdout io.Writer, args ...string) error {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Env = b.dir, append(slices.Clip(b.variables), "PWD="+b.dir)
	cmd.Stdout, cmd.Stderr = stdout, b.log
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("go %s failed (%w); its reason is above", args[0], err)
	}
	return nil
}

func (b *build) getenv(name string) string {
	for _, variable := range slices.Backward(b.variables) {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
