// Package archive makes, checks and unpacks the zips that packages hold.
package archive

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

const (
	maxEntries      = 200_000
	maxUnpackedSize = 4 << 30
	// maxPathLength is Linux's, for names and for the targets of links.
	maxPathLength = 4095
	// maxIndexSize bounds the list of entries, which is read into memory before they can be counted.
	maxIndexSize = 48 << 20
	// encrypted is a bit of an entry's flags.
	encrypted = 1
)

// SignatureSize is how much of a file IsZip needs.
const SignatureSize = 4

const overLimit = "a fixed limit; leave out what the function does not need, or run it from an image"

var (
	errLongIndex = fmt.Errorf("the zip's list of entries, or its links, take more than %d MiB, %s", maxIndexSize>>20, overLimit)
	errLongPath  = fmt.Errorf("its path, or its link's, is longer than %d bytes, a fixed limit; shorten it", maxPathLength)
)

// IsZip reports whether content starts as a zip does, be it one with no entries.
func IsZip(content []byte) bool {
	return bytes.HasPrefix(content, []byte("PK\x03\x04")) || bytes.HasPrefix(content, []byte("PK\x05\x06"))
}

// Check returns the error that Unpack would, as far as that can be told without unpacking.
func Check(content io.ReaderAt, size int64) error {
	_, err := inspect(content, size)
	return err
}

// entry is a part of a zip that has been found fit to unpack.
type entry struct {
	*zip.File
	// path is clean, and stays inside the root.
	path  string
	isDir bool
	// link is the target of a link.
	link string
}

func (e entry) fault(err error) error {
	return fmt.Errorf("cannot unpack %.300q from the zip: %w", e.Name, err)
}

func inspect(content io.ReaderAt, size int64) ([]entry, error) {
	index := &rationed{content, maxIndexSize}
	files, err := zip.NewReader(index, size)
	index.left = math.MaxInt64
	if errors.Is(err, errLongIndex) {
		return nil, err
	} else if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // Paths are checked below, by name.
		return nil, fmt.Errorf("the zip is damaged or cut off; make it again: %w", err)
	}
	// The stated sizes can be trusted: archive/zip fails an entry that is longer than it says.
	var unpacked uint64
	for _, file := range files.File {
		unpacked += min(file.UncompressedSize64, maxUnpackedSize+1)
	}
	if err := checkLimits(len(files.File), unpacked); err != nil {
		return nil, err
	}
	entries := make([]entry, 0, len(files.File))
	made := census{folders: map[string]bool{".": true, "": true}}
	for _, file := range files.File {
		e, err := inspectEntry(file)
		if err != nil {
			return nil, e.fault(err)
		}
		if err := made.add(e); err != nil {
			return nil, err
		}
		if !isFinderLitter(e.path) {
			entries = append(entries, e)
		}
	}
	return entries, nil
}

// census counts what a zip's index does not show: the folders that its paths imply, and the text of its links.
type census struct {
	// folders has the root, by two names.
	folders          map[string]bool
	files, linkBytes int
}

func (c *census) add(e entry) error {
	folder := e.path
	if !e.isDir {
		folder, c.files = path.Dir(folder), c.files+1
	}
	for ; !c.folders[folder]; folder = folder[:max(0, strings.LastIndexByte(folder, '/'))] {
		c.folders[folder] = true
	}
	if c.linkBytes += len(e.link); c.linkBytes > maxIndexSize {
		return errLongIndex
	}
	return checkLimits(c.files+len(c.folders)-2, 0)
}

// rationed is a reader that fails once it has been asked for too much.
type rationed struct {
	io.ReaderAt
	left int64
}

func (r *rationed) ReadAt(data []byte, offset int64) (int, error) {
	if r.left -= int64(len(data)); r.left < 0 {
		return 0, errLongIndex
	}
	return r.ReaderAt.ReadAt(data, offset)
}

func checkLimits(entries int, size uint64) error {
	switch {
	case entries > maxEntries:
		return fmt.Errorf("the zip has more than %d files and folders, %s", maxEntries, overLimit)
	case size > maxUnpackedSize:
		return fmt.Errorf("the zip unpacks to more than %d MiB, %s", maxUnpackedSize>>20, overLimit)
	}
	return nil
}

func inspectEntry(file *zip.File) (e entry, err error) {
	name := file.Name
	if !utf8.ValidString(name) { // Explorer writes the system's DOS code page. The format prescribes this one.
		name, _ = charmap.CodePage437.NewDecoder().String(name) // It has a letter for every byte.
	}
	name = strings.ReplaceAll(name, `\`, "/") // PowerShell's separator.
	e = entry{File: file, path: path.Clean(name), isDir: file.Mode().IsDir() || strings.HasSuffix(name, "/")}
	switch {
	case name == "/": // Dropbox's entry for the root.
		e.path = "."
	case len(name) > maxPathLength:
		return e, errLongPath
	case !filepath.IsLocal(e.path):
		return e, errors.New("its path leads out of the package")
	case e.isDir:
	case file.Flags&encrypted != 0:
		return e, errors.New("it is encrypted; make the zip with no password")
	case file.Method != zip.Store && file.Method != zip.Deflate:
		return e, fmt.Errorf("it is compressed by method %d; make the zip with plain Deflate, or pass the files to --deploy or --src", file.Method)
	case file.Mode()&fs.ModeSymlink != 0:
		if e.link, err = readLink(file); err == nil && !staysInside(e.path, e.link) {
			err = fmt.Errorf("it links to %q, outside the package", e.link)
		}
	}
	return e, err
}

func readLink(file *zip.File) (string, error) {
	content, err := file.Open()
	if err != nil {
		return "", err
	}
	defer content.Close()
	target, err := io.ReadAll(io.LimitReader(content, maxPathLength+1))
	if len(target) > maxPathLength {
		return "", errLongPath
	}
	return string(target), err
}

// staysInside judges a link by its text alone.
func staysInside(name, target string) bool {
	return !path.IsAbs(target) && filepath.IsLocal(path.Join(path.Dir(name), target))
}

func isFinderLitter(name string) bool {
	return strings.HasPrefix(name+"/", "__MACOSX/") || path.Base(name) == ".DS_Store"
}
