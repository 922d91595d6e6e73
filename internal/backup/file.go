// Package backup takes a copy of a running platform's data directory, and restores it. The file is a
// gzipped tar: a [Header], and then files by their paths in the directory.
package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"example.com/fission-bundle/internal/datadir"
)

const (
	// format is the version of the file. Whatever else changes, the header stays first, with this field.
	format     = 1
	headerName = "backup.json"
	maxHeader  = 1 << 20
)

// Header says what a backup is.
type Header struct {
	Format int `json:"format"`
	// DataFormat is that of the data directory.
	DataFormat int       `json:"dataFormat"`
	Release    string    `json:"release"`
	Taken      time.Time `json:"taken"`
	// Omitted says what the platform keeps elsewhere.
	Omitted []string `json:"omitted,omitempty"`
}

func (h Header) check() error {
	const newer = "%s has format %d, and this fission knows formats up to %d; use release %.40q or a newer one"
	switch {
	case h.Format > format:
		return fmt.Errorf(newer, "the backup", h.Format, format, h.Release)
	case h.DataFormat > datadir.Format:
		return fmt.Errorf(newer, "the data in the backup", h.DataFormat, datadir.Format, h.Release)
	case h.Format < 1 || h.DataFormat < 1:
		return errNotBackup
	}
	return nil
}

var errNotBackup = errors.New("it is not a file that 'fission backup' wrote")

func damaged(cause error) error { return fmt.Errorf("the backup is cut off or damaged: %w", cause) }

// writer makes a file that is whole only once finish has succeeded.
type writer struct {
	packed *gzip.Writer
	files  *tar.Writer
	taken  time.Time
}

func newWriter(to io.Writer, header Header) (*writer, error) {
	packed, _ := gzip.NewWriterLevel(to, gzip.BestSpeed) // Only a bad level fails.
	w := &writer{packed, tar.NewWriter(packed), header.Taken}
	text, err := json.Marshal(header)
	if err != nil {
		return nil, err
	}
	return w, w.add(headerName, int64(len(text)), bytes.NewReader(text))
}

func (w *writer) add(name string, size int64, content io.Reader) error {
	return w.put(&tar.Header{Typeflag: tar.TypeReg, Name: name, Size: size}, content)
}

func (w *writer) put(entry *tar.Header, content io.Reader) error {
	plain := &tar.Header{Typeflag: entry.Typeflag, Name: entry.Name, Size: entry.Size, Mode: 0o600, ModTime: w.taken}
	if entry.Typeflag == tar.TypeDir {
		plain.Mode = 0o700
	}
	if err := w.files.WriteHeader(plain); err != nil {
		return err
	}
	_, err := io.CopyN(w.files, content, entry.Size)
	return err
}

func (w *writer) finish() error {
	if err := w.files.Close(); err != nil {
		return err
	}
	return w.packed.Close()
}

// Verify reads a backup to its end, and fails unless it is whole and this release can restore it.
func Verify(from io.Reader) (Header, error) {
	return read(from, func(*tar.Header, io.Reader) error { return nil })
}

// read calls visit with each file and directory. Only its own result says whether they were intact,
// since the checksum comes last.
func read(from io.Reader, visit func(*tar.Header, io.Reader) error) (Header, error) {
	unpacked, err := gzip.NewReader(from)
	if errors.Is(err, gzip.ErrHeader) {
		return Header{}, errNotBackup
	} else if err != nil {
		return Header{}, damaged(err)
	}
	files := tar.NewReader(unpacked)
	header, err := readHeader(files)
	if err != nil {
		return header, err
	}
	for {
		entry, err := files.Next()
		switch {
		case errors.Is(err, io.EOF):
			_, err := io.Copy(io.Discard, blaming{unpacked})
			return header, err
		case err != nil:
			return header, damaged(err)
		case !filepath.IsLocal(entry.Name) || entry.Typeflag != tar.TypeReg && entry.Typeflag != tar.TypeDir:
			return header, damaged(fmt.Errorf("%.200q cannot be a file of a data directory", entry.Name))
		}
		if err := visit(entry, blaming{files}); err != nil {
			return header, err
		}
	}
}

func readHeader(files *tar.Reader) (header Header, err error) {
	entry, err := files.Next()
	if err != nil && !errors.Is(err, tar.ErrHeader) {
		return header, damaged(err)
	} else if err != nil || entry.Name != headerName {
		return header, errNotBackup
	}
	if err := json.NewDecoder(io.LimitReader(files, maxHeader)).Decode(&header); err != nil {
		return header, damaged(err)
	}
	return header, header.check()
}

// blaming tells a failure to read the backup from one to write what was read.
type blaming struct{ io.Reader }

func (b blaming) Read(into []byte) (int, error) {
	n, err := b.Reader.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(err)
	}
	return n, err
}
