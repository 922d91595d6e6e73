package logs

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
)

func TestSQLiteOutlastsAFullDisk(t *testing.T) {
	dir := t.TempDir()
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, "size=4m"); err != nil {
		testkit.Missing(t, "the right to mount a tmpfs")
	}
	t.Cleanup(func() { testkit.Must(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	ballast := filepath.Join(dir, "ballast")
	testkit.Must(t, os.WriteFile(ballast, make([]byte, 3<<20), 0o600))
	r := newRig(t, sqliteAt(filepath.Join(dir, "logs.db")))
	first, rest := r.line("f", "a", "first"), r.numbered("f", 0, 2000, 1000)
	r.append(first)

	wantStatus(t, r.Append(t.Context(), rest), 502, "its disk is full")
	testkit.Same(t, "its health", r.Check(t.Context()).Healthy, false)
	testkit.Same(t, "the first line", r.all(of("f"))[0], first)

	testkit.Must(t, os.Remove(ballast))
	r.append(rest...)
	testkit.Same(t, "the lines", r.all(of("f")), append([]wire.LogLine{first}, rest...))
	testkit.Same(t, "its health afterwards", r.Check(t.Context()).Healthy, true)
}
