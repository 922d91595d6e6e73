package archive

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"

	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/types"
)

// maxSpoolSize stops an endless pipe short of filling the disk. It is above the limits of a zip.
const maxSpoolSize = 5 << 30

// spooled returns the content that fill writes.
func spooled(ctx context.Context, fill func(io.Writer) error) (content, error) {
	var s spool
	digest := sha256.New()
	err := fill(interruptible{ctx, io.MultiWriter(&s, digest)})
	code := content{ReaderAt: bytes.NewReader(s.memory), size: s.size, sum: hex.EncodeToString(digest.Sum(nil)), file: s.file}
	if err != nil {
		code.close()
		return content{}, err
	}
	if s.file != nil {
		code.ReaderAt = s.file
	}
	return code, nil
}

// spool gathers bytes in memory while they would fit a literal, and from then on in a file.
type spool struct {
	memory []byte
	file   *os.File
	size   int64
}

func (s *spool) Write(data []byte) (int, error) {
	switch s.size += int64(len(data)); {
	case s.size <= types.MaxLiteralSize:
		s.memory = append(s.memory, data...)
		return len(data), nil
	case s.size > maxSpoolSize:
		return 0, fmt.Errorf("the archive is larger than %s; leave out files that the function does not need", depot.FormatSize(maxSpoolSize))
	}
	if err := s.writeToFile(data); err != nil {
		return 0, fmt.Errorf("cannot hold the archive in a temporary file: %w; set TMPDIR to a directory with room", err)
	}
	return len(data), nil
}

func (s *spool) writeToFile(data []byte) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "fission-archive-"); err != nil {
			return err
		}
		// With no name, it goes however the process ends.
		if err := os.Remove(s.file.Name()); err != nil {
			return err
		}
		data, s.memory = append(s.memory, data...), nil
	}
	_, err = s.file.Write(data)
	return err
}
