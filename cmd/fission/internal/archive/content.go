package archive

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"example.com/fission-bundle/internal/archive"
	"example.com/fission-bundle/internal/depot/origin"
)

// content is the bytes of an archive on this machine. They can be read again and again, and are in
// memory only if they are few.
type content struct {
	io.ReaderAt
	size int64
	sum  string
	// file is nil for content in memory.
	file *os.File
}

func (c content) reader() io.Reader { return io.NewSectionReader(c, 0, c.size) }

func (c content) close() { _ = c.file.Close() } // Nothing in it is to be kept, and nil does no harm.

// check refuses a zip that a fetcher would.
func (c content) check() error {
	switch start := startOf(c); {
	case !archive.IsZip(start):
		return nil
	case bytes.Equal(start, []byte(emptyZipSignature)):
		return errors.New("the zip has no entries; there is no code to store")
	}
	return archive.Check(c, c.size)
}

// gather returns the content that files make up: a lone zip as it is, and anything else zipped.
func gather(ctx context.Context, in Input) (content, error) {
	if in.Verbatim {
		return open(ctx, in.Paths[0])
	}
	matches, err := expand(in.Paths)
	if err != nil {
		return content{}, err
	}
	if len(matches) == 1 {
		switch start, regular := startOfFile(matches[0]); {
		case archive.IsZip(start):
			return open(ctx, matches[0])
		case regular && strings.EqualFold(filepath.Ext(matches[0]), ".zip"):
			return content{}, fmt.Errorf("%s does not start as a zip does; make it or download it again", matches[0])
		}
	}
	return spooled(ctx, func(out io.Writer) error { return archive.Pack(out, matches, in.Excluded) })
}

// open returns the content of one file, which is checked if it is a zip.
func open(ctx context.Context, path string) (code content, err error) {
	file, err := os.Open(path)
	if err != nil {
		return code, err
	}
	switch info, statErr := file.Stat(); {
	case statErr == nil && info.IsDir():
		return code, errors.Join(fmt.Errorf("%s is a directory; to zip what is in it, use --deploy '%s/*'", path, strings.TrimRight(path, "/")), file.Close())
	case statErr == nil && info.Mode().IsRegular():
		code = content{ReaderAt: file, size: info.Size(), file: file}
	default: // A pipe can be read only once.
		code, err = spooled(ctx, func(out io.Writer) error {
			_, err := io.Copy(out, file)
			return errors.Join(err, file.Close())
		})
	}
	if err == nil && code.size == 0 {
		err = fmt.Errorf("%s is empty; there is no code to store", path)
	} else if err == nil {
		if err = code.check(); err != nil { // First, since it is quick.
			err = fmt.Errorf("%s: %w", path, err)
		} else if code.sum == "" {
			code.sum, err = copyAndSum(ctx, io.Discard, code.reader())
		}
	}
	if err != nil {
		code.close()
	}
	return code, err
}

// download returns what is at an outside URL, if that has the stated checksum or none is stated.
func download(ctx context.Context, address, stated string) (content, error) {
	return spooled(ctx, func(out io.Writer) error {
		if _, err := (origin.Downloader{}).Download(ctx, out, address, stated); err != nil {
			return errors.New(err.Error()) // Its cause must not pass for a failure to reach the apiserver.
		}
		return nil
	})
}

// copyAndSum returns the SHA-256 of what it copies.
func copyAndSum(ctx context.Context, out io.Writer, in io.Reader) (string, error) {
	digest := sha256.New()
	_, err := io.Copy(interruptible{ctx, io.MultiWriter(out, digest)}, in)
	return hex.EncodeToString(digest.Sum(nil)), err
}

// interruptible lets Ctrl-C end a long copy.
type interruptible struct {
	ctx context.Context
	out io.Writer
}

func (i interruptible) Write(data []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.out.Write(data)
}
