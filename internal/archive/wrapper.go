package archive

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Wrapper returns the name of the folder that the code in dir is wrapped in, as Finder and
// repository downloads do it, or "" if the code is at the root. A lone folder is no wrapper if one
// of the references, which are entry points or words of a command, leads through it.
func Wrapper(dir string, references ...string) string {
	lone := folder{name: loneFolder(dir)}
	if lone.name == "" {
		return ""
	}
	lone.entries, _ = os.ReadDir(filepath.Join(dir, lone.name)) // What cannot be read has no entries.
	if slices.ContainsFunc(references, lone.leadsThrough) {
		return ""
	}
	return lone.name
}

// loneFolder returns the name of all that dir holds, if that is one folder and not hidden.
func loneFolder(dir string) string {
	root, err := os.Open(dir)
	if err != nil {
		return ""
	}
	defer func() { _ = root.Close() }() // It is only read.
	top, err := root.ReadDir(2)
	if err != nil || len(top) != 1 || !top[0].IsDir() || strings.HasPrefix(top[0].Name(), ".") {
		return ""
	}
	return top[0].Name()
}

type folder struct {
	name    string
	entries []fs.DirEntry
}

// leadsThrough reports whether a reference makes sense with the folder in place. One that starts
// with its name may also mean a namesake inside, as hello.main may mean hello/hello.py.
func (f folder) leadsThrough(reference string) bool {
	reference = strings.Trim(path.Clean(cmp.Or(reference, "main.main")), "/")
	rest, found := strings.CutPrefix(reference, f.name)
	switch {
	case reference == ".":
		return true
	case !found: // A bare name is a function of Python's module main.
		return f.name == "main" && f.has("__init__.py")
	case rest == "":
		return !f.hasScript(f.name) && !f.has("main.py")
	case rest[0] == '/':
		next, _, _ := strings.Cut(rest[1:], "/")
		stem, _, _ := strings.Cut(next, ".")
		return f.has(next) || f.hasScript(stem)
	case rest[0] == '.':
		module, _, more := strings.Cut(rest[1:], ".")
		return more && f.hasScript(module) || !more && f.has("__init__.py")
	}
	return false
}

func (f folder) has(names ...string) bool {
	return slices.ContainsFunc(f.entries, func(entry fs.DirEntry) bool { return slices.Contains(names, entry.Name()) })
}

// hasScript goes by a name that may leave out the ending.
func (f folder) hasScript(stem string) bool {
	return f.has(stem, stem+".py", stem+".js", stem+".mjs", stem+".cjs")
}

// Unwrap puts the wrapper folder in dir, if there is one, in the place of dir. It returns its name.
func Unwrap(dir string, references ...string) (wrapper string, err error) {
	if wrapper = Wrapper(dir, references...); wrapper == "" {
		return "", nil
	}
	outer := dir + ".wrapped"
	return wrapper, errors.Join(os.Rename(dir, outer), os.Rename(filepath.Join(outer, wrapper), dir), os.Remove(outer))
}
