package logs

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
)

func sizeOfFiles(t *testing.T, dir string) (size int64) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	testkit.Must(t, err)
	for _, entry := range entries {
		info, err := entry.Info()
		testkit.Must(t, err)
		testkit.Same(t, "the mode of "+entry.Name(), info.Mode(), 0o600)
		size += info.Size()
	}
	return size
}

func TestSQLiteReusesItsSpaceAndGivesItBack(t *testing.T) {
	path := newPath(t)
	r := newRig(t, sqliteAt(path))
	r.limits.Size = 4 << 20
	r.restart()
	for round := range 100 { // Five times the limit.
		r.append(r.numbered(fmt.Sprint("f", round%3), 0, 1000, 200)...)
		// One write may go over, in the file and in its journal.
		if size := sizeOfFiles(t, filepath.Dir(path)); size > r.limits.Size+2*writeBytes {
			t.Fatalf("in round %d the files have %d bytes, with a limit of %d", round, size, r.limits.Size)
		}
	}
	r.ahead.Store(int64(2 * r.limits.Age))
	r.store.tidy(t.Context())
	r.stop()
	if size := sizeOfFiles(t, filepath.Dir(path)); size > 128<<10 {
		t.Errorf("with no lines left, the files have %d bytes", size)
	}
}

func TestSQLiteIsNotFilledByInstancesThatHaveGone(t *testing.T) {
	r := newRig(t, sqliteAt(newPath(t)))
	r.limits.Size = 1 << 20
	r.restart()
	var lines []wire.LogLine
	for i := range 4000 {
		lines = append(lines, r.line("f", fmt.Sprintf("%0200d", i), "x"))
	}
	r.append(lines...)
	testkit.Same(t, "the last lines", r.read(wire.LogQuery{LogFilter: of("f"), Last: 500}), lines[3500:])
}

func TestSQLiteLeavesANewerFormatUntouched(t *testing.T) {
	path := newPath(t)
	r := newRig(t, sqliteAt(path))
	r.append(r.line("f", "a", "x"))
	r.stop()
	db, err := sql.Open("sqlite", path)
	testkit.Must(t, err)
	_, err = db.Exec("PRAGMA user_version = 2")
	testkit.Must(t, errors.Join(err, db.Close()))
	before, err := os.ReadFile(path)
	testkit.Must(t, err)

	r.restart()
	r.store.tidy(t.Context())
	r.wantDown("a newer fission-bundle wrote it", path)
	r.stop()
	if after, err := os.ReadFile(path); err != nil || !bytes.Equal(before, after) {
		t.Errorf("the file has changed (%v)", err)
	}
}

func TestSQLiteSetsACorruptFileAside(t *testing.T) {
	path := newPath(t)
	r := newRig(t, sqliteAt(path))
	r.append(r.line("f", "a", "lost"))
	cursor := r.page(wire.LogQuery{LogFilter: of("f")}).Cursor
	r.stop()
	junk := bytes.Repeat([]byte("junk"), 4096)
	testkit.Must(t, os.WriteFile(path, junk, 0o600))

	r.restart()
	r.append(r.line("f", "a", "new"))
	testkit.Same(t, "the lines", messages(r.drain(of("f"), cursor)), []string{"the log store has been replaced; lines may be missing here", "new"})
	if aside, err := os.ReadFile(path + ".corrupt"); err != nil || !bytes.Equal(aside, junk) {
		t.Errorf("the old file was not kept (%v)", err)
	}
}

func TestSQLiteIsOpenedOnceItCanBe(t *testing.T) {
	path := newPath(t)
	testkit.Must(t, os.WriteFile(filepath.Dir(path), nil, 0o600))
	r := newRig(t, sqliteAt(path))
	r.apart()
	r.wantDown("the log database (SQLite) is down: its file cannot be used", filepath.Dir(path))
	testkit.Must(t, os.Remove(filepath.Dir(path)))
	r.awaitHealth()
	r.append(r.line("f", "a", "x"))
	testkit.Same(t, "its health", r.Check(t.Context()).Healthy, true)
}

// BenchmarkAppend gives the cost of a line, in batches of several sizes.
func BenchmarkAppend(b *testing.B) {
	for _, size := range []int{1, 100, 1000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			r := newRig(b, sqliteAt(newPath(b)))
			lines := r.numbered("f", 0, size, 60)
			b.ReportAllocs()
			for b.Loop() {
				for i := range lines {
					lines[i].Time = lines[i].Time.Add(time.Millisecond)
				}
				r.append(lines...)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*size), "ns/line")
		})
	}
}
