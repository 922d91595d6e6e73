// Package archive unpacks the zips that packages hold.
package archive

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

const (
	maxEntries      = 100_000
	maxUnpackedSize = 2 << 30
	maxLinkLength   = 4096
	// encrypted is a bit of an entry's flags.
	encrypted = 1
)

// IsZip reports whether content starts as a zip does, be it one with no entries.
func IsZip(content []byte) bool {
	return bytes.HasPrefix(content, []byte("PK\x03\x04")) || bytes.HasPrefix(content, []byte("PK\x05\x06"))
}

// Unpack creates the directory dir with the contents of a zip. It writes nothing outside dir, and
// keeps executable bits and the links that stay inside.
func Unpack(ctx context.Context, content io.ReaderAt, size int64, dir string) error {
	files, err := zip.NewReader(content, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // Paths are checked below, by name.
		return fmt.Errorf("the zip is damaged or cut off; make it again: %w", err)
	}
	if err := checkLimits(files.File); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }() // Nothing is written through this handle itself.
	for _, file := range files.File {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := unpackEntry(root, file); err != nil {
			return fmt.Errorf("cannot unpack %q from the zip: %w", file.Name, err)
		}
	}
	return checkLinks(root, files.File)
}

// checkLinks follows each link once all are in place: two that each seem to stay inside can lead out.
func checkLinks(root *os.Root, files []*zip.File) error {
	for _, file := range files {
		if file.Mode()&fs.ModeSymlink == 0 {
			continue
		}
		if _, err := root.Stat(path.Clean(slashed(file))); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot unpack %q from the zip: the link cannot be followed inside the package: %w", file.Name, err)
		}
	}
	return nil
}

// checkLimits can trust the stated sizes: archive/zip fails an entry that is longer than it says.
func checkLimits(files []*zip.File) error {
	if len(files) > maxEntries {
		return fmt.Errorf("the zip has %d entries, and the limit is %d", len(files), maxEntries)
	}
	room := uint64(maxUnpackedSize)
	for _, file := range files {
		if file.UncompressedSize64 > room {
			return fmt.Errorf("the zip unpacks to more than the limit of %d MiB", maxUnpackedSize>>20)
		}
		room -= file.UncompressedSize64
	}
	return nil
}

// slashed is an entry's name, in which some Windows tools write backslashes.
func slashed(file *zip.File) string { return strings.ReplaceAll(file.Name, `\`, "/") }

func unpackEntry(root *os.Root, file *zip.File) error {
	name := path.Clean(slashed(file))
	if !filepath.IsLocal(name) {
		return errors.New("its path leads out of the package")
	}
	if file.Mode().IsDir() || strings.HasSuffix(slashed(file), "/") {
		return root.MkdirAll(name, 0o755)
	}
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	if file.Flags&encrypted != 0 {
		return errors.New("it is encrypted; make the zip with no password")
	}
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	if file.Mode()&fs.ModeSymlink != 0 {
		return link(root, name, content)
	}
	unpacked, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644|file.Mode()&0o111)
	if err != nil {
		return err
	}
	_, err = io.Copy(unpacked, content)
	return errors.Join(err, unpacked.Close())
}

func link(root *os.Root, name string, content io.Reader) error {
	text, err := io.ReadAll(io.LimitReader(content, maxLinkLength))
	if err != nil {
		return err
	}
	target := string(text)
	if path.IsAbs(target) || !filepath.IsLocal(path.Join(path.Dir(name), target)) {
		return fmt.Errorf("it links to %q, outside the package", target)
	}
	return root.Symlink(target, name)
}
