// Package workshop is what every build does around its command: it lays out the source, and turns
// the output into a deployment archive.
package workshop

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/fission-bundle/internal/archive"
	"example.com/fission-bundle/types"
)

// ErrNoOutput is the error for a build whose command succeeded, and made nothing.
var ErrNoOutput = errors.New("the build wrote nothing to DEPLOY_PKG; its command must copy the result there, as in: cp -r \"$SRC_PKG\" \"$DEPLOY_PKG\"")

// LayOut writes the source at the path that will be SRC_PKG. If that takes off a wrapper folder, it
// returns its name.
func LayOut(ctx context.Context, source types.Archive, path string, command []string) (wrapper string, err error) {
	if err := archive.Obtain(ctx, source, path, false); err != nil {
		return "", fmt.Errorf("the source is of no use: %w", err)
	}
	// A bare word is a program on PATH, or an option.
	paths := slices.DeleteFunc(slices.Clone(command), func(word string) bool { return !strings.Contains(word, "/") })
	if wrapper, err = archive.Unwrap(path, paths...); err != nil {
		return "", err
	}
	return wrapper, prepareScript(path, command[0])
}

// prepareScript sees to it that a command which is a file of the source can run, or says why not.
// The system's own words for these faults mislead.
func prepareScript(source, name string) error {
	if !strings.Contains(name, "/") || !filepath.IsLocal(name) {
		return nil
	}
	root, err := os.OpenRoot(source)
	if err != nil {
		return fmt.Errorf("the build command %s is to be in the source, which is one file; give the source as a zip, or with --src", name)
	}
	defer func() { _ = root.Close() }() // Nothing is written through this handle itself.
	script, err := root.Open(name)
	if err != nil {
		return fmt.Errorf("the source has no %s, which is the build command; add it, or give another --buildcmd", name)
	}
	defer func() { _ = script.Close() }() // It is only read.
	if line, _ := bufio.NewReader(script).ReadSlice('\n'); bytes.Contains(line, []byte("#!")) && bytes.HasSuffix(line, []byte("\r\n")) {
		return fmt.Errorf("%s has Windows line ends (CRLF), with which it cannot run; save it with LF", name)
	}
	return script.Chmod(0o755)
}

// Collect returns the deployment archive of what a build has written at DEPLOY_PKG: a file as it is,
// and a directory as a zip. That gets the source's wrapper back, since entry points may lead through it.
func Collect(path, wrapper string) (io.ReadCloser, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && info.Mode().IsRegular() && info.Size() == 0:
		return nil, ErrNoOutput
	case err != nil:
		return nil, err
	case info.Mode().IsRegular():
		return os.Open(path)
	case !info.IsDir():
		return nil, errors.New("DEPLOY_PKG is neither a file nor a directory; copy the result there, and do not link it")
	}
	zipped, out := io.Pipe()
	go func() {
		err := archive.PackUntrusted(out, path, wrapper)
		if errors.Is(err, archive.ErrEmpty) {
			err = ErrNoOutput
		} else if err != nil {
			err = fmt.Errorf("cannot zip the build's output: %w", err)
		}
		out.CloseWithError(err)
	}()
	// Most faults come before the first byte. The caller should get those here, not through an upload.
	first := make([]byte, 1)
	if _, err := io.ReadFull(zipped, first); err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(first), zipped), zipped}, nil
}
