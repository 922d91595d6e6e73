// Package specdir reads and edits spec directories: YAML files that declare the resources of one
// deployment, and the files that their code is made of. It needs no platform.
package specdir

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"example.com/fission-bundle/cmd/fission/internal/textfile"
	"example.com/fission-bundle/types"
)

const (
	// DefaultPath is the spec directory unless the user names another.
	DefaultPath = "specs"
	// ConfigFile is where a new directory has its Deployment.
	ConfigFile = "fission-deployment-config.yaml"

	defaultIgnoreFile = ".specignore"
	maxFileSize       = 64 << 20
)

// Options say which directory to read, and how.
type Options struct {
	Path string
	// IgnoreFile has patterns of files to pass over. Empty means .specignore, if there is one.
	IgnoreFile string
	// Namespace is for resources that name none, or with ForceNamespace for all.
	Namespace      string
	ForceNamespace bool
}

// Dir is what a spec directory declares.
type Dir struct {
	Options
	Deployment Deployment
	// Resources are in the order of their files. No two have the same key.
	Resources []*Resource
	Uploads   []*Upload
	Problems  Problems

	byKey  map[Key]*Resource
	byName map[string]*Upload
	// incomplete is set if some document could not be read, so that what seems missing may not be.
	incomplete bool
	// allowance is how much more the YAML aliases of all files may add.
	allowance int
}

// Deployment is the identity by which a directory owns resources.
type Deployment struct {
	Name   string `json:"name"`
	UID    string `json:"uid"`
	Source `json:"-"`
}

// Resource is an object as a file declares it, with its namespace filled in.
type Resource struct {
	Key
	Object types.Object
	Source
}

// Load reads a directory and checks each document by itself. The error is for a directory that
// cannot be read at all; the faults of its files are in Problems.
func Load(options Options) (*Dir, error) {
	d := newDir(options)
	if info, err := os.Stat(d.Path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no spec directory %q; make one with 'fission spec init', or name it with --specdir", d.Path)
	} else if err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file; give --specdir the directory that holds the spec files", d.Path)
	}
	ignored, err := d.readIgnoreFile()
	if err != nil {
		return nil, err
	}
	err = fs.WalkDir(os.DirFS(d.Path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch skip := name != "." && (entry.Name() == ".git" || ignored.cover(name, entry.IsDir())); {
		case skip && entry.IsDir():
			return fs.SkipDir
		case err != nil:
			return fmt.Errorf("cannot read the spec directory %s: %w", d.Path, err)
		case !skip && !entry.IsDir() && isSpecFile(entry.Name()):
			d.readFile(filepath.Join(d.Path, name))
		}
		return nil
	})
	if err == nil && d.Deployment.File == "" && !d.incomplete {
		d.Problems.Errorf(Position{File: d.Path}, "no file has a DeploymentConfig; write one with 'fission spec init --specdir %s'", d.Path)
	}
	return d, err
}

func newDir(options Options) *Dir {
	options.Path = cmp.Or(options.Path, DefaultPath)
	return &Dir{Options: options, byKey: map[Key]*Resource{}, byName: map[string]*Upload{}, allowance: aliasAllowance}
}

// Complete reports whether every document could be read, so that what seems missing is so.
func (d *Dir) Complete() bool { return !d.incomplete }

// Find returns the resource that has the key, or nil.
func (d *Dir) Find(key Key) *Resource { return d.byKey[key] }

// isSpecFile passes over the locks of Emacs and the attribute files of macOS.
func isSpecFile(name string) bool {
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(path.Ext(name))) &&
		!strings.HasPrefix(name, ".#") && !strings.HasPrefix(name, "._")
}

// readIgnoreFile looks for a named file in the spec directory first, as Fission does.
func (d *Dir) readIgnoreFile() (patterns, error) {
	file := filepath.Join(d.Path, cmp.Or(d.IgnoreFile, defaultIgnoreFile))
	if _, err := os.Stat(file); err != nil {
		if d.IgnoreFile == "" {
			return nil, nil
		}
		file = d.IgnoreFile
	}
	text, err := readText(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	var ignored patterns
	for i, line := range strings.Split(text, "\n") {
		if strings.HasPrefix(line, "#") {
			continue
		}
		if err := ignored.add(line); err != nil {
			d.Problems.Errorf(Position{file, i + 1}, "%v", err)
		}
	}
	return ignored, nil
}

func (d *Dir) readFile(file string) {
	text, err := readText(file)
	if err != nil {
		d.incomplete = true
		d.Problems.Errorf(Position{File: file}, "%v", err)
		return
	}
	if strings.TrimSpace(text) == "" { // It may be what a failed command has left of one.
		d.Problems.Warnf(Position{File: file}, "the file is empty")
	}
	for _, document := range split(text) {
		d.readDocument(file, document)
	}
}

func readText(file string) (string, error) {
	var content []byte
	info, err := os.Stat(file)
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a regular file")
	case info.Size() > maxFileSize:
		return "", fmt.Errorf("it is larger than %d MiB, a fixed limit; split it up, or list it in %s", maxFileSize>>20, defaultIgnoreFile)
	default:
		content, err = os.ReadFile(file)
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return "", fmt.Errorf("it cannot be read: %w", failure.Err)
	}
	return textfile.Decode(content)
}
