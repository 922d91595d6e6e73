package sqlite

import (
	"encoding/binary"
	"errors"
	"time"

	"example.com/fission-bundle/internal/logs/logdb"
)

const (
	chunkLines = 256
	chunkBytes = 32 << 10
	// chunkSpan is the most time between a chunk's first line and its last. A search by time relies on it.
	chunkSpan = int64(time.Second)
	// chunkOverhead is about what a row and its index entries take.
	chunkOverhead = 100
)

var errBadChunk = errors.New("a chunk of lines cannot be decoded")

// chunk is a run of lines in one row. For each, data has three uvarints, a request id and a message.
// The uvarints are the time since the line before, twice the length of the id plus one for a
// partial line, and the length of the message.
type chunk struct {
	number, oldest, newest int64
	lines                  int
	data                   []byte
}

func (c *chunk) columns() []any { return []any{&c.number, &c.oldest, &c.newest, &c.lines, &c.data} }

// pack makes a chunk of as many of the entries as fit.
func pack(entries []logdb.Entry) chunk {
	likely := min(len(entries), chunkLines) * (8 + len(entries[0].RequestID) + len(entries[0].Message))
	c := chunk{oldest: entries[0].Time, newest: entries[0].Time, data: make([]byte, 0, min(likely, chunkBytes))}
	for _, e := range entries {
		if c.lines == chunkLines || len(c.data) >= chunkBytes || e.Time-c.oldest > chunkSpan {
			break
		}
		id := uint64(len(e.RequestID)) << 1
		if e.Partial {
			id |= 1
		}
		c.data = binary.AppendUvarint(c.data, uint64(e.Time-c.newest))
		c.data = binary.AppendUvarint(c.data, id)
		c.data = binary.AppendUvarint(c.data, uint64(len(e.Message)))
		c.data = append(append(c.data, e.RequestID...), e.Message...)
		c.number, c.newest = e.Number, e.Time
		c.lines++
	}
	return c
}

func (c *chunk) unpack(buffer []logdb.Entry) ([]logdb.Entry, error) {
	entries, text, at := buffer[:0], string(c.data), 0
	position := logdb.Position{Time: c.oldest, Number: c.number - int64(c.lines)}
	for at < len(text) {
		var head [3]uint64
		for i := range head {
			value, size := binary.Uvarint(c.data[at:])
			if size <= 0 {
				return nil, errBadChunk
			}
			head[i], at = value, at+size
		}
		id, message, left := head[1]>>1, head[2], uint64(len(text)-at)
		if id > left || message > left-id {
			return nil, errBadChunk
		}
		position.Time += int64(head[0])
		position.Number++
		middle, end := at+int(id), at+int(id+message)
		entries = append(entries, logdb.Entry{Position: position, RequestID: text[at:middle], Message: text[middle:end], Partial: head[1]&1 == 1})
		at = end
	}
	if len(entries) != c.lines || position.Time != c.newest {
		return nil, errBadChunk
	}
	return entries, nil
}
