package sqlite

import (
	"context"
	"math"
)

// doomed is a chunk that is to be removed.
type doomed struct {
	function, source, number, newest, lines, bytes int64
}

const selectDoomed = "SELECT function, source, number, newest, lines, length(data) FROM "

// Trim implements logdb.DB. The size is that of the pages in use.
func (db *DB) Trim(ctx context.Context) (size, removed int64, err error) {
	for more := true; more && err == nil; {
		err = db.inTurn(ctx, func() error {
			pages, free, err := db.pages()
			size = (pages - free) * pageSize
			if more = size > db.fileSize; err != nil || !more {
				return err
			}
			return db.transact(func() error {
				// A little more than is needed, so that not every write pays for a removal.
				lines, forgotten, err := db.trim(size - db.fileSize + min(db.fileSize/64, 1<<20))
				removed, more = removed+lines, lines+forgotten > 0
				return err
			})
		})
	}
	return size, removed, err
}

func (db *DB) pages() (all, free int64, err error) {
	if err := db.row("PRAGMA page_count", nil, &all); err != nil {
		return 0, 0, err
	}
	err = db.row("PRAGMA freelist_count", nil, &free)
	return all, free, err
}

func (db *DB) trim(bytes int64) (lines, forgotten int64, err error) {
	// What is known of sources without lines must not crowd out the lines.
	var empty int64
	if err := db.row("SELECT count(*) FROM sources WHERE chunks = 0", nil, &empty); err != nil {
		return 0, 0, err
	}
	if empty > min(db.fileSize/pageSize, 10_000) {
		forgotten, err = db.forget(math.MaxInt64)
		return 0, forgotten, err
	}
	chunks, err := db.remove(bytes, selectDoomed+`chunks INDEXED BY chunks_by_arrival
		WHERE function = (SELECT id FROM functions ORDER BY bytes DESC LIMIT 1) ORDER BY number`)
	if err != nil || len(chunks) == 0 {
		return 0, 0, err
	}
	var newest int64
	for _, c := range chunks {
		lines, newest = lines+c.lines, max(newest, c.newest)
	}
	last := chunks[len(chunks)-1]
	return lines, 0, db.exec("UPDATE functions SET removed = removed + ?, removed_time = max(removed_time, ?), removed_number = ? WHERE id = ?",
		lines, newest, last.number, last.function)
}

// Expire implements logdb.DB. It also gives free pages back to the file system.
func (db *DB) Expire(ctx context.Context, before int64) (more bool, err error) {
	err = db.inTurn(ctx, func() error {
		return db.transact(func() error {
			chunks, err := db.remove(math.MaxInt64, selectDoomed+"functions f CROSS JOIN chunks INDEXED BY chunks_by_time ON function = f.id WHERE newest < ?", before)
			if more = len(chunks) > 0; more || err != nil {
				return err
			}
			forgotten, err := db.forget(before)
			if more = forgotten > 0; more || err != nil {
				return err
			}
			// Some are left for the next lines, since moving pages costs as much as writing them.
			pages, free, err := db.pages()
			if more = free > 0 && (free > pages/8 || pages*pageSize > db.fileSize); !more || err != nil {
				return err
			}
			return db.rows("PRAGMA incremental_vacuum(64)", nil, nil, func() bool { return true })
		})
	})
	return more, err
}

// remove deletes the first chunks that a query gives, until they have that many bytes or the turn is up.
func (db *DB) remove(bytes int64, query string, values ...any) (chunks []doomed, err error) {
	var c doomed
	if err := db.rows(query, values, []any{&c.function, &c.source, &c.number, &c.newest, &c.lines, &c.bytes}, func() bool {
		c.bytes += chunkOverhead
		chunks, bytes = append(chunks, c), bytes-c.bytes
		return bytes > 0 && len(chunks) < rowsPerTurn
	}); err != nil {
		return nil, err
	}
	ofSource, ofFunction := map[int64]int64{}, map[int64]int64{}
	for _, c := range chunks {
		ofSource[c.source]++
		ofFunction[c.function] += c.bytes
		if err := db.exec("DELETE FROM chunks WHERE number = ?", c.number); err != nil {
			return nil, err
		}
	}
	for source, count := range ofSource {
		if err := db.exec("UPDATE sources SET chunks = chunks - ? WHERE id = ?", count, source); err != nil {
			return nil, err
		}
	}
	for function, bytes := range ofFunction {
		if err := db.exec("UPDATE functions SET bytes = bytes - ? WHERE id = ?", bytes, function); err != nil {
			return nil, err
		}
		if err := db.exec("DELETE FROM sieves WHERE function = ?1 AND high < coalesce((SELECT min(number) FROM chunks WHERE function = ?1), ?2)",
			function, int64(math.MaxInt64)); err != nil {
			return nil, err
		}
	}
	return chunks, nil
}

// forget deletes the oldest of the sources that have no lines and ended before a time, and the
// functions that then have no source.
func (db *DB) forget(before int64) (sources int64, err error) {
	var function int64
	functions := map[int64]bool{}
	if err := db.rows("DELETE FROM sources WHERE id IN (SELECT id FROM sources WHERE chunks = 0 AND newest < ? ORDER BY newest LIMIT ?) RETURNING function",
		[]any{before, rowsPerTurn}, []any{&function}, func() bool {
			functions[function] = true
			sources++
			return true
		}); err != nil {
		return 0, err
	}
	for function := range functions {
		if err := db.exec("DELETE FROM functions WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM sources WHERE function = ?1)", function); err != nil {
			return 0, err
		}
	}
	return sources, nil
}
