// Package project reads a file or a directory of code, and works out how to run it.
package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Project is code on this machine, with what the user has said about it.
type Project struct {
	// Path is a file or a directory.
	Path string
	// Runtime and EntryPoint are inferred if they are empty.
	Runtime, EntryPoint string
	// BuildCommand, unless it is empty, builds every save.
	BuildCommand string
	// Exclude has globs of names, or of paths in the directory, to leave out.
	Exclude []string
	// Private is files that must not get into an archive.
	Private []string
	// Output is the files that the command itself writes to. Were they watched, each deployment would cause the next.
	Output []fs.FileInfo

	isDir bool
}

// Open checks the project, and settles its runtime.
func (p *Project) Open() error {
	info, err := os.Stat(p.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("%s does not exist; to start a project there, run: fission init python|node|go DIR", p.Path)
	case err != nil:
		return err
	case !info.IsDir() && !info.Mode().IsRegular():
		return fmt.Errorf("%s is neither a file nor a directory", p.Path)
	}
	for _, glob := range p.Exclude {
		if _, err := path.Match(glob, ""); err != nil {
			return fmt.Errorf("--exclude: %q is not a glob", glob)
		}
	}
	if p.isDir = info.IsDir(); p.Runtime == "" {
		p.Runtime, err = p.inferRuntime()
	}
	return err
}

// Name makes a resource's name from that of a directory, or of a file less its extension.
func Name(location string) string {
	const longest = 40
	if absolute, err := filepath.Abs(location); err == nil {
		location = absolute
	}
	name := filepath.Base(location)
	if info, err := os.Stat(location); err == nil && !info.IsDir() {
		name = stem(name)
	}
	name = strings.Trim(regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(name), "-"), "-")
	if name == "" {
		return "function"
	}
	return strings.TrimRight(name[:min(len(name), longest)], "-")
}

// Manifest returns the list of dependencies that lies beside a lone file, and so has no effect, if there is one.
func (p *Project) Manifest() string {
	name := map[string]string{"python": "requirements.txt", "node": "package.json", "go": "go.mod"}[p.Runtime]
	if beside := filepath.Join(filepath.Dir(p.Path), name); !p.isDir && name != "" && exists(beside) {
		return beside
	}
	return ""
}

// Ignores reports whether something in the project's directory is no part of the function.
func (p *Project) Ignores(location string) bool {
	name := filepath.Base(location)
	relative, _ := filepath.Rel(p.Path, location) // It is below the project.
	switch {
	case matchesAny(litter(), name), matchesAny(p.Exclude, name), matchesAny(p.Exclude, relative):
		return true
	case name == "node_modules": // The builder installs them, for the machine that they will run on.
		return p.Runtime != "static" && exists(filepath.Join(filepath.Dir(location), "package.json"))
	case exists(filepath.Join(location, "pyvenv.cfg")), exists(filepath.Join(location, "conda-meta")):
		return true
	}
	return p.isOutput(location) || slices.ContainsFunc(p.Private, func(private string) bool { return sameFile(private, location) })
}

func (p *Project) isOutput(location string) bool {
	return slices.ContainsFunc(p.Output, func(output fs.FileInfo) bool {
		info, err := os.Stat(location)
		return err == nil && os.SameFile(info, output)
	})
}

// litter is the names of what tools and editors leave among the code.
func litter() []string {
	return []string{
		".git", ".hg", ".svn", ".jj", ".idea", ".vscode", ".DS_Store",
		".venv", "__pycache__", ".mypy_cache", ".ruff_cache", ".pytest_cache", ".tox",
		"*.log", "nohup.out", // Our own output may get there through a pipe.
		".*.sw?", "*.swp", "*~", "4913", ".#*", "#*#", "*___jb_???___", ".goutputstream-*", "*.kate-swp", "*.crswap",
	}
}

func matchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		matched, _ := path.Match(strings.Trim(path.Clean(glob), "/"), name) // Open has checked it.
		return matched
	})
}

func exists(location string) bool {
	_, err := os.Stat(location)
	return err == nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

func stem(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }
