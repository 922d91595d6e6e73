package e2e

import (
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "modernc.org/sqlite" // Registers the driver.

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/test/internal/harness"
)

// digests has the files whose names begin with a prefix. SQLite's shared memory holds no data.
func digests(t *testing.T, dir, prefix string) map[string]string {
	t.Helper()
	found := map[string]string{}
	testkit.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !strings.HasPrefix(name, prefix) || strings.HasSuffix(name, "-shm") {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		found[name] = fmt.Sprintf("%x", sha256.Sum256(content))
		return err
	}))
	if len(found) == 0 {
		t.Fatalf("%s has nothing at %q", dir, prefix)
	}
	return found
}

// raiseFormat leaves a database as a later release would that was killed: the number is only in the write-ahead log.
func raiseFormat(t *testing.T, path string) {
	db, err := sql.Open("sqlite", path)
	testkit.Must(t, err)
	_, err = db.Exec("PRAGMA journal_mode = WAL; PRAGMA user_version = 2")
	file, fileErr := os.ReadFile(path)
	log, logErr := os.ReadFile(path + "-wal")
	testkit.Must(t, errors.Join(err, fileErr, logErr, db.Close(), os.WriteFile(path, file, 0o600), os.WriteFile(path+"-wal", log, 0o600)))
}

func TestANewerFormatIsRefusedAndLeftAsItIs(t *testing.T) {
	t.Parallel()
	restored := func(t *testing.T) string { return restore(t, filepath.Join("testdata/stored/format-1", backupFile)) }
	wantNoStart := func(t *testing.T, dir, untouched, want string, flags ...string) {
		t.Helper()
		before := digests(t, dir, untouched)
		b, err := harness.Start(bin, dir, flags...)
		if err == nil {
			b.Kill()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
		testkit.Same(t, "the files", digests(t, dir, untouched), before)
	}

	t.Run("the directory", func(t *testing.T) {
		dir := restored(t)
		testkit.Must(t, os.WriteFile(filepath.Join(dir, "connection.json"), []byte("{}"), 0o600))
		for format, want := range map[string]string{"2\n": "has format 2, and this fission-bundle knows formats up to 1", "two": "must hold the version"} {
			testkit.Must(t, os.WriteFile(filepath.Join(dir, "format"), []byte(format), 0o600))
			wantNoStart(t, dir, "", want)
		}
		testkit.Must(t, os.WriteFile(filepath.Join(dir, "format"), []byte("2\n"), 0o600))
		other := startBundle(t, newDataDir(t), "--apiserver")
		for _, role := range []string{"--storage", "--poolmgr"} {
			wantNoStart(t, dir, "", "has format 2", role, "--apiserver-url", other.APIServer, "--token-file", filepath.Join(other.dataDir, "role-token"))
		}
	})
	t.Run("connection.json", func(t *testing.T) {
		dir := t.TempDir()
		testkit.Must(t, os.WriteFile(filepath.Join(dir, "connection.json"), []byte(`{"format": 2, "apiserver": []}`), 0o600))
		list := (&harness.Client{Bin: bin}).Command("fn", "list")
		list.Env = []string{"FISSION_DATA_DIR=" + dir}
		if said, err := list.CombinedOutput(); err == nil || !strings.Contains(string(said), "has format 2, and this fission knows only format 1") {
			t.Errorf("got %s (%v)", said, err)
		}
	})
	t.Run("a restore that was killed", func(t *testing.T) {
		dir := restored(t)
		testkit.Must(t, os.Mkdir(filepath.Join(dir, "fission-restoring"), 0o700))
		wantNoStart(t, dir, "", "has not finished")
	})
	t.Run("the resources", func(t *testing.T) {
		dir := restored(t)
		raiseFormat(t, filepath.Join(dir, "resources.db"))
		wantNoStart(t, dir, "resources.db", "it has format 2")
	})
	t.Run("the logs", func(t *testing.T) {
		dir := restored(t)
		raiseFormat(t, filepath.Join(dir, "logs", "logs.db"))
		before, p := digests(t, dir, "logs/"), startBundle(t, dir, "--apiserver", "--storage")
		p.wantRefusal("fn logs --name listen", "a newer fission-bundle wrote it")
		p.wantRefusal("backup -o "+filepath.Join(t.TempDir(), "backup"), "a newer fission-bundle wrote it")
		testkit.Must(t, p.Stop())
		testkit.Same(t, "the files", digests(t, dir, "logs/"), before)
	})
}
