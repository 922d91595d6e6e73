package archive

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/flate"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Unpack creates the directory dir with the contents of a zip. It writes nothing outside dir, and
// keeps executable bits and the links that stay inside.
func Unpack(ctx context.Context, content io.ReaderAt, size int64, dir string) error {
	entries, err := inspect(content, size)
	if err != nil {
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
	u := unpacker{root: root, buffer: bufio.NewReaderSize(nil, 32<<10)}
	for _, e := range entries {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := u.unpack(e); isDamage(err) {
			return e.fault(fmt.Errorf("the zip is damaged or cut off; make it again: %w", err))
		} else if err != nil {
			return e.fault(err)
		}
	}
	return checkLinks(dir, entries)
}

func isDamage(err error) bool {
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	return corrupt || errors.Is(err, zip.ErrChecksum) || errors.Is(err, zip.ErrFormat) || errors.Is(err, io.ErrUnexpectedEOF)
}

// checkLinks follows each link once all are in place: two that each seem to stay inside can lead out.
// They must stay inside a lone folder too, since Unwrap may make that the root.
func checkLinks(dir string, entries []entry) error {
	links := slices.DeleteFunc(entries, func(e entry) bool { return e.link == "" })
	if len(links) == 0 {
		return nil
	}
	lone := loneFolder(dir)
	root, err := os.OpenRoot(filepath.Join(dir, lone))
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }() // It is only read.
	for _, e := range links {
		_, err := root.Stat(strings.TrimPrefix(e.path, lone+"/"))
		if err != nil && (!errors.Is(err, fs.ErrNotExist) || turnsBack(e.link)) {
			return e.fault(fmt.Errorf("the link cannot be followed inside the package: %w", err))
		}
	}
	return nil
}

// turnsBack reports whether a target goes up after it has gone down. Where it leads then depends on
// folders that a build may yet make.
func turnsBack(target string) bool {
	steps := strings.Split(target, "/")
	down := slices.IndexFunc(steps, func(step string) bool { return step != ".." && step != "." && step != "" })
	return down >= 0 && slices.Contains(steps[down:], "..")
}

type unpacker struct {
	root   *os.Root
	buffer *bufio.Reader
	// parent is the directory of the latest entry, which the next one is likely to share.
	parent string
}

func (u *unpacker) unpack(e entry) error {
	if e.isDir {
		return u.root.MkdirAll(e.path, 0o755)
	}
	if parent := path.Dir(e.path); parent != u.parent {
		if err := u.root.MkdirAll(parent, 0o755); err != nil {
			return err
		}
		u.parent = parent
	}
	if e.link != "" {
		return u.root.Symlink(e.link, e.path)
	}
	content, err := e.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	u.buffer.Reset(content)
	start, err := u.buffer.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	unpacked, err := u.root.OpenFile(e.path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, e.permissions(start))
	if err != nil {
		return err
	}
	_, err = u.buffer.WriteTo(struct{ io.Writer }{unpacked}) // The file's ReadFrom would allocate another buffer.
	return errors.Join(err, unpacked.Close())
}

// permissions goes by a file's first bytes if the zip comes from a system with no executable bit.
func (e entry) permissions(start []byte) fs.FileMode {
	const unix, macOS = 3, 19
	executable := e.Mode()&0o111 != 0
	if creator := e.CreatorVersion >> 8; creator != unix && creator != macOS {
		executable = bytes.HasPrefix(start, []byte("#!")) || bytes.HasPrefix(start, []byte("\x7fELF"))
	}
	if executable {
		return 0o755
	}
	return 0o644
}
