package logs

import (
	"path/filepath"
	"testing"

	"example.com/fission-bundle/internal/logs/logdb/sqlite"
	"example.com/fission-bundle/internal/testkit"
)

func TestSQLiteIsCopiedWholeWhileLinesArrive(t *testing.T) {
	r := newRig(t, sqliteAt(newPath(t)))
	lines := r.numbered("f", 0, 8000, 1000) // Enough for several turns.
	r.append(lines...)
	before, dir, copied := len(lines), t.TempDir(), make(chan error, 1)
	go func() { copied <- r.store.DB.(*sqlite.DB).CopyTo(t.Context(), dir) }()
	for len(copied) == 0 {
		more := r.numbered("f", len(lines), 3, 1000)
		r.append(more...)
		lines = append(lines, more...)
	}
	testkit.Must(t, <-copied)

	got := newRig(t, sqliteAt(filepath.Join(dir, "logs.db"))).all(of("f"))
	testkit.Same(t, "the copy's lines", messages(got), messages(lines[:max(before, len(got))]))
	testkit.Same(t, "the number of the original's", len(r.all(of("f"))), len(lines))
}
