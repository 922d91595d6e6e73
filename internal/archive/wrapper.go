package archive

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Wrapper returns the name of the folder that the code in dir is wrapped in, as Finder and
// repository downloads do it, or "" if the code is at the root. A lone folder is no wrapper if one
// of the references, which are entry points or words of a command, leads through it.
func Wrapper(dir string, references ...string) string {
	root, err := os.Open(dir)
	if err != nil {
		return ""
	}
	defer func() { _ = root.Close() }() // It is only read.
	top, err := root.ReadDir(2)
	if err != nil || len(top) != 1 || !top[0].IsDir() || strings.HasPrefix(top[0].Name(), ".") {
		return ""
	}
	name := top[0].Name()
	inside, _ := os.ReadDir(filepath.Join(dir, name)) // What cannot be read has no entries.
	holds := func(stem string) bool {
		return slices.ContainsFunc(inside, func(e fs.DirEntry) bool { return startsWith(e.Name(), stem) })
	}
	named := slices.ContainsFunc(references, func(reference string) bool { return startsWith(strings.TrimPrefix(reference, "./"), name) })
	// Python looks in the module main unless told otherwise. And hello.main can mean hello/hello.py.
	if (named || name == "main" && holds("__init__")) && !holds(name) {
		return ""
	}
	return name
}

// startsWith reports whether name is the first part of a path, a module or a file's name.
func startsWith(reference, name string) bool {
	rest, found := strings.CutPrefix(reference, name)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '/')
}

// Unwrap puts the wrapper folder in dir, if there is one, in the place of dir. It returns its name.
func Unwrap(dir string, references ...string) (wrapper string, err error) {
	if wrapper = Wrapper(dir, references...); wrapper == "" {
		return "", nil
	}
	outer := dir + ".wrapped"
	return wrapper, errors.Join(os.Rename(dir, outer), os.Rename(filepath.Join(outer, wrapper), dir), os.Remove(outer))
}
