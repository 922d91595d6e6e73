package archive

import (
	"archive/zip"
	"errors"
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

// ErrEmpty is the error for files that are not worth zipping.
var ErrEmpty = errors.New("every file is empty, or there is none")

// tree is the entries of a zip, by their names in it.
type tree map[string]packed

type packed struct {
	path string
	info fs.FileInfo
	// link is the target of a link that is stored as one.
	link string
}

// Pack puts each path at the root of a zip, under its base name. The same names, contents and
// executable bits give the same bytes, so that deploying unchanged code restarts nothing.
// It leaves out the files and directories whose paths excluded accepts, which may be nil.
func Pack(out io.Writer, paths []string, excluded func(path string) bool) error {
	entries := tree{}
	for _, path := range paths {
		name := filepath.Base(path)
		if name == ".." || name == "/" { // Like ".", these have no name to keep.
			name = "."
		}
		if err := entries.add(name, path, ".", nil, excluded); err != nil {
			return err
		}
	}
	if !entries.hasContent() {
		return fmt.Errorf("%s: %w; there is no code to store", strings.Join(paths, ", "), ErrEmpty)
	}
	return entries.write(out)
}

// PackUntrusted zips a directory that someone else's code has filled, below a prefix. It follows no
// link, so it reads nothing that the code could not.
func PackUntrusted(out io.Writer, dir, prefix string) error {
	entries := tree{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, found fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		entry := packed{path: filepath.Join(dir, name)}
		if entry.info, err = found.Info(); err != nil {
			return err
		}
		if found.Type() == fs.ModeSymlink {
			if entry.link, err = os.Readlink(entry.path); err == nil && !staysInside(name, entry.link) {
				err = fmt.Errorf("%q links to %q, outside the package; copy the file in its place", name, entry.link)
			}
		} else if !found.IsDir() && !found.Type().IsRegular() {
			return nil // A socket or a pipe holds nothing.
		}
		entries[path.Join(prefix, name)] = entry
		return err
	})
	switch {
	case err != nil:
		return err
	case !entries.hasContent():
		return ErrEmpty
	}
	return entries.write(out)
}

func (t tree) write(out io.Writer) error {
	var size uint64
	for _, entry := range t {
		if entry.link == "" && entry.info.Mode().IsRegular() {
			size += uint64(entry.info.Size())
		}
	}
	if err := checkLimits(len(t), size); err != nil {
		return err
	}
	zipped := zip.NewWriter(out)
	for _, name := range slices.Sorted(maps.Keys(t)) {
		if err := t[name].write(zipped, name); err != nil {
			return err
		}
	}
	return zipped.Close()
}

// add enters a file, or a directory and all in it. Below is its path from the directory that is
// being copied whole. A link that stays in that directory is kept, as node_modules/.bin needs. Any
// other is followed, since its target will not be there when the function runs.
func (t tree) add(name, source, below string, parents []fs.FileInfo, excluded func(string) bool) error {
	if excluded != nil && excluded(source) {
		return nil
	}
	target, notLink := os.Readlink(source)
	keepLink := notLink == nil && below != "." && staysInside(below, target)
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
		t[name] = packed{source, info, target}
		return nil
	case slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(info, parent) }):
		return fmt.Errorf("%s links to a directory that holds it; remove the link", source)
	case !info.IsDir() && !info.Mode().IsRegular():
		return fmt.Errorf("%s is neither a file nor a directory, and cannot be zipped", source)
	}
	if name != "." {
		t[name] = packed{path: source, info: info}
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
		if err := t.add(path.Join(name, base), filepath.Join(source, base), filepath.Join(below, base), append(parents, info), excluded); err != nil {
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

func (e packed) write(zipped *zip.Writer, name string) error {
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
		err = copyFile(content, e.path)
	}
	return err
}

func copyFile(out io.Writer, path string) error {
	content, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }() // It was only read.
	_, err = io.Copy(out, content)
	return err
}
