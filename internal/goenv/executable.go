package goenv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"example.com/fission-bundle/internal/loadserver"
)

const (
	// buildID marks the builder's executables. Its number is the version of the arguments that package host takes.
	buildID = "fission-go-function/1"
	// headBytes is the part of an executable in which the linker puts the build ID.
	headBytes = 32 << 10

	buildIt = "deploy the source with --src, to an environment that has the built-in builder (--builder go)"
)

// findExecutable returns the builder's executable: the code itself, or a file at the top of it.
func findExecutable(codePath string) (string, error) {
	info, err := os.Stat(codePath)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("there is no code at %s", codePath)
	} else if err != nil {
		return "", err
	}
	if !info.IsDir() {
		if err := checkExecutable(codePath); err != nil {
			return "", err
		}
		return runnable(codePath)
	}

	entries, err := os.ReadDir(codePath)
	if err != nil {
		return "", err
	}
	if len(entries) == 1 && entries[0].Type().IsRegular() {
		return findExecutable(filepath.Join(codePath, entries[0].Name()))
	}
	for _, entry := range entries {
		if file := filepath.Join(codePath, entry.Name()); entry.Type().IsRegular() && checkExecutable(file) == nil {
			return runnable(file)
		}
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "go.mod" || strings.HasSuffix(e.Name(), ".go") }) {
		return "", errSource
	}
	return "", fmt.Errorf("the package has no executable from the Go builder, only %s; %s", loadserver.ListNames(entries), buildIt)
}

var errSource = errors.New("the code is Go source, which has to be built; " + buildIt)

// checkExecutable says what a file is instead, if it is not from the builder.
func checkExecutable(file string) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }() // It was only read.
	head, err := io.ReadAll(io.LimitReader(f, headBytes))
	if err != nil {
		return err
	}
	switch isText := !bytes.Contains(head, []byte{0}); {
	case isText && bytes.Contains(head, []byte("package ")):
		return errSource
	case !isText && bytes.Contains(head, []byte(buildID)):
		return nil
	}
	return errors.New("the code is not an executable from the built-in Go builder, and a plugin from Fission's go-builder image runs only on its go-env image; " + buildIt)
}

// runnable copies a file that has lost its executable bit. The package may be shared, so it is not altered.
func runnable(file string) (string, error) {
	if _, err := exec.LookPath(file); err == nil {
		return file, nil
	}
	original, err := os.Open(file)
	if err != nil {
		return "", err
	}
	defer func() { _ = original.Close() }() // It was only read.
	duplicate, err := os.CreateTemp("", "function-")
	if err != nil {
		return "", fmt.Errorf("%s is not executable, and cannot be copied: %w", file, err)
	}
	_, err = io.Copy(duplicate, original)
	return duplicate.Name(), errors.Join(err, duplicate.Chmod(0o700), duplicate.Close())
}
