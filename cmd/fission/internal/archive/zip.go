package archive

import (
	"archive/zip"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const zipSignature = "PK\x03\x04"

// expand returns the paths that the globs match, each once.
func expand(globs []string) ([]string, error) {
	var paths []string
	for _, glob := range globs {
		matches := []string{glob}
		// A name that exists means itself, even one such as [id].js.
		if _, err := os.Lstat(glob); err != nil {
			if matches, err = filepath.Glob(glob); err != nil {
				return nil, fmt.Errorf("%q is not a glob: %w", glob, err)
			}
		}
		if len(matches) == 0 {
			return nil, fmt.Errorf("%q matches no file", glob)
		}
		for _, match := range matches {
			paths = append(paths, filepath.Clean(match))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

func isZip(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false // Opening a pipe would block.
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	start := make([]byte, len(zipSignature))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == zipSignature
}

// tree is the entries of a zip, by their names in it.
type tree map[string]entry

type entry struct {
	path string
	info fs.FileInfo
	// link is the target of a link that is stored as one.
	link string
}

// writeZip puts each path at the root of a zip, under its base name. The same names, contents and
// executable bits give the same bytes, so that deploying unchanged code restarts nothing.
func writeZip(out io.Writer, paths []string) error {
	entries := tree{}
	for _, path := range paths {
		name := filepath.Base(path)
		if name == ".." || name == "/" { // Like ".", these have no name to keep.
			name = "."
		}
		if err := entries.add(name, path, ".", nil); err != nil {
			return err
		}
	}
	if !entries.hasContent() {
		return fmt.Errorf("%s: every file is empty, or there is none; there is no code to store", strings.Join(paths, ", "))
	}
	zipped := zip.NewWriter(out)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if err := entries[name].write(zipped, name); err != nil {
			return err
		}
	}
	return zipped.Close()
}

// add enters a file, or a directory and all in it. Below is its path from the directory that is
// being copied whole. A link that stays in that directory is kept, as node_modules/.bin needs. Any
// other is followed, since its target will not be there when the function runs.
func (t tree) add(name, source, below string, parents []fs.FileInfo) error {
	target, notLink := os.Readlink(source)
	keepLink := notLink == nil && below != "." && !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(below, "..", target))
	if notLink == nil {
		below = "."
	}
	info, err := os.Stat(source)
	other, taken := t[name]
	switch {
	case err != nil:
		return err
	case taken && os.SameFile(info, other.info):
		return nil
	case taken:
		return fmt.Errorf("%s and %s would both be %q in the zip; rename one, or name the directories that hold them", other.path, source, name)
	case keepLink:
		t[name] = entry{source, info, target}
		return nil
	case slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(info, parent) }):
		return fmt.Errorf("%s links to a directory that holds it; remove the link", source)
	case !info.IsDir() && !info.Mode().IsRegular():
		return fmt.Errorf("%s is neither a file nor a directory, and cannot be zipped", source)
	}
	if name != "." {
		t[name] = entry{path: source, info: info}
	}
	if !info.IsDir() {
		return nil
	}
	children, err := os.ReadDir(source)
	if err != nil {
		return err
	}
	for _, child := range children {
		base := child.Name()
		if err := t.add(path.Join(name, base), filepath.Join(source, base), filepath.Join(below, base), append(parents, info)); err != nil {
			return err
		}
	}
	return nil
}

func (t tree) hasContent() bool {
	for _, e := range t {
		if !e.info.IsDir() && e.info.Size() > 0 {
			return true
		}
	}
	return false
}

func (e entry) write(zipped *zip.Writer, name string) error {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)}
	switch {
	case e.link != "":
		header.SetMode(fs.ModeSymlink | 0o777)
	case e.info.IsDir():
		header.Name += "/"
		header.SetMode(fs.ModeDir | 0o755)
	case e.info.Mode()&0o111 != 0:
		header.SetMode(0o755)
	default:
		header.SetMode(0o644)
	}
	content, err := zipped.CreateHeader(header)
	switch {
	case err != nil:
	case e.link != "":
		_, err = io.WriteString(content, e.link)
	case !e.info.IsDir():
		_, err = copyFile(content, e.path)
	}
	return err
}
