package sqlite

import (
	"context"
	"hash/fnv"
	"slices"

	"example.com/fission-bundle/internal/logs/logdb"
)

const (
	// A function's lines get a sieve when they cost this much to search. A line costs 1.
	sieveCost = 16 << 10
	chunkCost = 32
	// With these, a sieve passes about one absent id in two thousand.
	bytesPerID = 2
	probes     = 8
)

// sieve is a Bloom filter of request ids. An index of them would cost a page written for each line.
type sieve []byte

func hashOf(requestID string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(requestID)) // It cannot fail.
	return hash.Sum64()
}

// probe derives the next hash from one, and the bit that it stands for.
func (s sieve) probe(hash uint64) (next, index uint64, bit byte) {
	next = (hash ^ hash>>29) * 0x9e3779b97f4a7c15
	return next, (next >> 32) * uint64(len(s)) >> 32, 1 << (next >> 29 & 7)
}

func newSieve(hashes []uint64) sieve {
	s := make(sieve, 8+bytesPerID*len(hashes))
	for _, hash := range hashes {
		for range probes {
			next, index, bit := s.probe(hash)
			s[index] |= bit
			hash = next
		}
	}
	return s
}

func (s sieve) mayHold(hash uint64) bool {
	for range probes {
		next, index, bit := s.probe(hash)
		if len(s) == 0 || s[index]&bit == 0 {
			return false
		}
		hash = next
	}
	return true
}

// addSieve covers a function's lines that come after a number.
func (db *DB) addSieve(function, after int64) error {
	var (
		c       chunk
		entries []logdb.Entry
		hashes  []uint64
		bad     error
	)
	err := db.rows("SELECT number, oldest, newest, lines, data FROM chunks INDEXED BY chunks_by_arrival WHERE function = ? AND number > ? ORDER BY number",
		[]any{function, after}, c.columns(), func() bool {
			entries, bad = c.unpack(entries)
			for _, e := range entries {
				if e.RequestID != "" {
					hashes = append(hashes, hashOf(e.RequestID))
				}
			}
			return bad == nil
		})
	if err != nil {
		return err
	} else if bad != nil {
		return bad
	}
	if len(hashes) > 0 {
		if err := db.exec("INSERT INTO sieves VALUES (?, ?, ?, ?)", function, after+1, c.number, []byte(newSieve(slices.Compact(hashes)))); err != nil {
			return err
		}
	}
	return db.exec("UPDATE functions SET sieved = ?, unsieved = 0 WHERE id = ?", c.number, function)
}

// span is a range of numbers, with both ends.
type span struct{ low, high int64 }

// sift returns the parts of a span in which a function may have lines with a request id.
func (db *DB) sift(ctx context.Context, f function, requestID string, within span) (spans []span, err error) {
	hash := hashOf(requestID)
	for from, more := within.low, true; more && err == nil; {
		var covered span
		var bits []byte
		seen := 0
		err = db.inTurn(ctx, func() error {
			return db.rows("SELECT low, high, bits FROM sieves WHERE function = ? AND high BETWEEN ? AND ? ORDER BY high",
				[]any{f.id, from, f.sieved}, []any{&covered.low, &covered.high, &bits}, func() bool {
					if sieve(bits).mayHold(hash) {
						spans = append(spans, covered)
					}
					seen++
					return seen < rowsPerTurn
				})
		})
		from, more = covered.high+1, seen == rowsPerTurn
	}
	return append(spans, span{f.sieved + 1, within.high}), err
}
