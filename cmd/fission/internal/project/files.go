package project

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"go/build"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Every save reads all files, and a project beyond these limits is more likely the wrong directory.
const (
	mostFiles = 50_000
	mostBytes = 512 << 20
)

type file struct {
	content    []byte
	executable bool
}

// files is a project's files as they were at one time, by their paths in the package.
type files map[string]file

type reader struct {
	*Project
	found files
	size  int64
}

func (p *Project) readFiles(ctx context.Context) (files, error) {
	r, name := reader{Project: p, found: files{}}, "."
	if !p.isDir {
		name = p.loneName()
	}
	info, err := os.Stat(p.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is gone; it is deployed again when it comes back", p.Path)
	} else if err != nil {
		return nil, err
	}
	if err := r.add(ctx, name, p.Path, info, nil); err != nil {
		return nil, err
	}
	if r.size == 0 {
		return nil, fmt.Errorf("%s is empty; there is no code to deploy", p.Path)
	}
	return r.found, nil
}

// loneName is the name in the package of a project that is one file. It is the file's own, so that errors
// give that, as far as the runtime can load such a name.
func (p *Project) loneName() string {
	name := filepath.Base(p.Path)
	extension, isLanguage := map[string]string{"node": ".js", "python": ".py", "go": ".go"}[p.Runtime]
	if !isLanguage {
		return name
	}
	if runtimeOfExtension(name) == p.Runtime {
		extension = strings.ToLower(path.Ext(name))
	}
	if name = strings.ReplaceAll(stem(name), ".", "_") + extension; p.Runtime == "go" && !isAlwaysCompiled(name) {
		return "function.go"
	}
	return name
}

// isAlwaysCompiled is false of the names that Go refuses, hides, or keeps for tests or for one kind of machine.
func isAlwaysCompiled(name string) bool {
	anywhere := build.Context{OpenFile: func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("package p")), nil }}
	matches, err := anywhere.MatchFile("", name)
	first, _ := utf8.DecodeRuneInString(name)
	return matches && err == nil && !strings.HasSuffix(name, "_test.go") && (unicode.IsLetter(first) || unicode.IsDigit(first))
}

// add follows links, since their targets may not be there when the function runs.
func (r *reader) add(ctx context.Context, name, location string, info fs.FileInfo, parents []fs.FileInfo) error {
	if info.Mode().IsRegular() {
		if r.size += info.Size(); r.size > mostBytes || len(r.found) >= mostFiles {
			return fmt.Errorf("%s has more than %d files or %d MiB, a fixed limit; leave out what the function does not need, with --exclude", r.Path, mostFiles, mostBytes>>20)
		}
		content, err := os.ReadFile(location)
		if err == nil {
			r.found[name] = file{content, info.Mode()&0o111 != 0}
		}
		return errors.Join(err, ctx.Err())
	}
	if !info.IsDir() || slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }) {
		return nil
	}
	entries, err := os.ReadDir(location)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		child := filepath.Join(location, entry.Name())
		if r.Ignores(child) {
			continue
		}
		childInfo, err := os.Stat(child)
		if err == nil {
			err = r.add(ctx, path.Join(name, entry.Name()), child, childInfo, append(parents, info))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // A link to nothing, or an editor's passing file.
			return err
		}
	}
	return nil
}

func (f files) has(name string) bool {
	_, found := f[name]
	return found
}

// atTop lists the files that are in no folder, are not hidden, and pass the test.
func (f files) atTop(test func(name string) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(name string) bool {
		return strings.Contains(name, "/") || name[0] == '.' || !test(name)
	})
}

func (f files) only(names ...string) files {
	chosen := files{}
	for _, name := range names {
		if f.has(name) {
			chosen[name] = f[name]
		}
	}
	return chosen
}

// zip gives the same bytes for the same files.
func (f files) zip() ([]byte, error) {
	var out bytes.Buffer
	zipped := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)}
		if header.SetMode(0o644); f[name].executable {
			header.SetMode(0o755)
		}
		entry, err := zipped.CreateHeader(header)
		if err == nil {
			_, err = entry.Write(f[name].content)
		}
		if err != nil {
			return nil, err
		}
	}
	err := zipped.Close()
	return out.Bytes(), err
}

// Overlay returns a zip with the entries of two. Where both have a name, that of top counts.
func Overlay(bottom, top []byte) ([]byte, error) {
	var out bytes.Buffer
	out.Grow(len(bottom) + len(top))
	merged, taken := zip.NewWriter(&out), map[string]bool{}
	for _, layer := range [][]byte{top, bottom} {
		entries, err := zip.NewReader(bytes.NewReader(layer), int64(len(layer)))
		if err != nil {
			return nil, err
		}
		for _, entry := range entries.File {
			// A folder comes into being with its files.
			if !taken[entry.Name] && !entry.Mode().IsDir() {
				taken[entry.Name] = true
				if err := merged.Copy(entry); err != nil {
					return nil, err
				}
			}
		}
	}
	err := merged.Close()
	return out.Bytes(), err
}
