package logger

import (
	"bufio"
	"compress/gzip"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"time"
)

// maxRecord is the most that is read of a line of a file. Container runtimes cut theirs at 16 KiB,
// unless they are told otherwise.
const maxRecord = 1 << 20

// segment is one of a container's log files. It is held open, and so outlasts its name.
type segment struct {
	entry
	file *os.File
	// id is a digest of its first record, which neither renaming nor compression changes. It is
	// empty until there is one. began is the time of that record.
	id    string
	began time.Time
	// size is that of its content, when it was last seen in its directory.
	size int64
	// serial counts the segments of a trail.
	serial int
	// found is when it was first seen there, and removed when it no longer was.
	found, removed time.Time
	// truncated is set if its content has been replaced since it was last read.
	truncated bool
}

func openSegment(e entry) (*segment, error) {
	file, err := os.Open(e.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errUnsettled
	} else if err != nil {
		return nil, err
	}
	s := &segment{entry: e, file: file, size: e.info.Size()}
	if info, err := file.Stat(); err != nil || !os.SameFile(info, e.info) {
		s.close()
		return nil, errUnsettled
	}
	if trailer := make([]byte, 4); e.compressed() { // A gzip file ends with the size of its content.
		_, _ = file.ReadAt(trailer, s.size-4) // Reading the content will tell of any damage.
		s.size = int64(binary.LittleEndian.Uint32(trailer))
	}
	s.identify()
	return s, nil
}

func (s *segment) close() { _ = s.file.Close() } // It was only read.

// identify sets id and began from what the file now holds. It leaves them if that cannot be read.
func (s *segment) identify() {
	content, err := s.from(0)
	if err != nil {
		return
	}
	first, err := bufio.NewReader(io.LimitReader(content, maxRecord)).ReadBytes('\n')
	if err == nil || len(first) == maxRecord {
		sum := sha256.Sum256(first)
		r, _ := parseRecord(first)
		s.id, s.began = hex.EncodeToString(sum[:12]), r.at
	} else if errors.Is(err, io.EOF) {
		s.id, s.began = "", time.Time{}
	}
}

// from reads the content from an offset on. After its end, a plain file can be read again for more.
func (s *segment) from(offset int64) (io.Reader, error) {
	if !s.compressed() {
		return io.NewSectionReader(s.file, offset, math.MaxInt64-offset), nil
	}
	content, err := gzip.NewReader(io.NewSectionReader(s.file, 0, math.MaxInt64))
	if err == nil {
		_, err = io.CopyN(io.Discard, content, offset)
	}
	return content, err
}
