// Package staticenv is the runtime that serves a package's files.
package staticenv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"example.com/fission-bundle/internal/loadserver"
)

// Serve answers requests until ctx ends.
func Serve(ctx context.Context, cfg loadserver.Config) error { return loadserver.Serve(ctx, cfg, load) }

// ServeAsTold is Serve for a process that a runner has started.
func ServeAsTold(ctx context.Context, environ []string, stderr io.Writer) error {
	cfg, err := loadserver.AsTold(environ, stderr)
	if err != nil {
		return err
	}
	return Serve(ctx, cfg)
}

func load(request loadserver.Request) (loadserver.Function, error) {
	code, err := filepath.EvalSymlinks(request.CodePath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no code at %s", request.CodePath)
	} else if err != nil {
		return nil, err
	}
	s := &site{top: path.Clean(strings.TrimLeft(request.EntryPoint, "/")), log: request.Log}
	if info, err := os.Stat(code); err == nil && !info.IsDir() {
		// The file has lost its name. The entry point can give it one, for the sake of its type.
		code, s.top, s.loneName = filepath.Dir(code), filepath.Base(code), s.top
	}
	if s.root, err = os.OpenRoot(code); err != nil {
		return nil, err
	}
	info, err := s.root.Stat(s.top)
	if err != nil {
		entries, _ := fs.ReadDir(s.root.FS(), ".") // What cannot be read is left out.
		return nil, errors.Join(fmt.Errorf("entry point %q: name a folder or a file to serve, or nothing for all; the package has %s",
			request.EntryPoint, loadserver.ListNames(entries)), s.Close())
	}
	if s.loneName == "" && !info.IsDir() {
		s.loneName = s.top
	}
	return s, nil
}
