package sqlite

import (
	"context"

	"example.com/fission-bundle/internal/logs/logdb"
)

// Newest implements logdb.DB.
func (db *DB) Newest(ctx context.Context, s logdb.Source) (newest int64, err error) {
	err = db.inTurn(ctx, func() error {
		return db.row(`SELECT newest FROM functions f JOIN sources ON function = f.id
			WHERE uid = ? AND namespace = ? AND name = ? AND instance = ? AND container = ? AND stream = ?`,
			[]any{string(s.UID), s.Namespace, s.Name, s.Instance, s.Container, string(s.Stream)}, &newest)
	})
	return newest, err
}

// Write implements logdb.DB.
func (db *DB) Write(ctx context.Context, runs []logdb.Run) error {
	return db.inTurn(ctx, func() error {
		return db.transact(func() error {
			for _, run := range runs {
				if err := db.insert(run); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func (db *DB) insert(run logdb.Run) error {
	var chunks []chunk
	bytes := 0
	for entries := run.Entries; len(entries) > 0; {
		c := pack(entries)
		chunks, entries, bytes = append(chunks, c), entries[c.lines:], bytes+len(c.data)+chunkOverhead
	}
	last := chunks[len(chunks)-1]

	var function, source, sieved, unsieved int64
	if err := db.row(`INSERT INTO functions (uid, namespace, name, bytes, unsieved) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET bytes = bytes + excluded.bytes, unsieved = unsieved + excluded.unsieved
		RETURNING id, sieved, unsieved`,
		[]any{string(run.UID), run.Namespace, run.Name, bytes, len(run.Entries) + chunkCost*len(chunks)}, &function, &sieved, &unsieved); err != nil {
		return err
	}
	if err := db.row(`INSERT INTO sources (function, instance, container, stream, oldest, newest, number, chunks) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
		ON CONFLICT DO UPDATE SET newest = excluded.newest, number = excluded.number, chunks = chunks + excluded.chunks
		RETURNING id`,
		[]any{function, run.Instance, run.Container, string(run.Stream), chunks[0].oldest, last.newest, last.number, len(chunks)}, &source); err != nil {
		return err
	}
	for _, c := range chunks {
		if err := db.exec("INSERT INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?)", c.number, function, source, c.oldest, c.newest, c.lines, c.data); err != nil {
			return err
		}
	}
	if unsieved >= sieveCost {
		return db.addSieve(function, sieved)
	}
	return nil
}
