package backup

import (
	"archive/tar"
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/testkit"
)

func current() Header { return Header{Format: format, DataFormat: datadir.Format, Release: "v9"} }

// sample is a backup with two files and an empty directory, and then more entries.
func sample(t *testing.T, header Header, more ...*tar.Header) []byte {
	t.Helper()
	var file bytes.Buffer
	w, err := newWriter(&file, header)
	testkit.Must(t, err)
	testkit.Must(t, w.add("role-token", 6, strings.NewReader("secret")))
	testkit.Must(t, w.add("archives/v1/a", 300, rand.Reader))
	for _, entry := range append(more, &tar.Header{Typeflag: tar.TypeDir, Name: "queues/empty/"}) {
		testkit.Must(t, w.put(entry, nil))
	}
	testkit.Must(t, w.finish())
	return file.Bytes()
}

// modes lists all that is below a directory.
func modes(t *testing.T, dir string) map[string]string {
	t.Helper()
	found := map[string]string{}
	testkit.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			found[name] = info.Mode().String()
		}
		return err
	}))
	return found
}

func TestARestoredDirectoryIsPrivate(t *testing.T) {
	parent := t.TempDir()
	_, err := Restore(bytes.NewReader(sample(t, current())), datadir.Dir(parent+"/data/"))
	testkit.Must(t, err)
	const dir, file = "drwx------", "-rw-------"
	testkit.Same(t, "the files", modes(t, parent), map[string]string{
		"data": dir, "data/role-token": file, "data/archives": dir, "data/archives/v1": dir, "data/archives/v1/a": file,
		"data/queues": dir, "data/queues/empty": dir,
	})
}

func TestEveryCutAndEveryAlteredByteIsNoticed(t *testing.T) {
	contents := func(file []byte) (all string, _ error) {
		header, err := read(bytes.NewReader(file), func(entry *tar.Header, content io.Reader) error {
			data, err := io.ReadAll(content)
			all += entry.Name + string(data)
			return err
		})
		return all + header.Release, err
	}
	whole := sample(t, current())
	want, err := contents(whole)
	testkit.Must(t, err)
	for i := range whole {
		if _, err := Verify(bytes.NewReader(whole[:i])); err == nil {
			t.Errorf("the first %d of %d bytes pass for a backup", i, len(whole))
		}
		altered := bytes.Clone(whole)
		altered[i] ^= 0x04
		if got, err := contents(altered); err == nil && got != want { // Some bits of a gzip mean nothing.
			t.Errorf("a change to byte %d is not noticed", i)
		}
	}
}

func TestARestoreThatFailsLeavesNothing(t *testing.T) {
	whole, newer, newerData := sample(t, current()), current(), current()
	newer.Format++
	newerData.DataFormat++
	for name, c := range map[string]struct {
		file []byte
		want string
	}{
		"no checksum":   {whole[:len(whole)-8], "cut off or damaged"},
		"half":          {whole[:len(whole)/2], "cut off or damaged"},
		"empty":         {nil, "cut off or damaged"},
		"more after it": {append(bytes.Clone(whole), "and then some text"...), "cut off or damaged"},
		"text":          {[]byte("some other kind of file"), "not a file that 'fission backup' wrote"},
		"newer":         {sample(t, newer), `the backup has format 2, and this fission knows formats up to 1; use release "v9"`},
		"newer data":    {sample(t, newerData), "the data in the backup has format 2"},
		"a way out":     {sample(t, current(), &tar.Header{Typeflag: tar.TypeReg, Name: "../../out"}), "cannot be a file of a data directory"},
		"a link":        {sample(t, current(), &tar.Header{Typeflag: tar.TypeSymlink, Name: "link"}), "cannot be a file of a data directory"},
		"a file twice":  {sample(t, current(), &tar.Header{Typeflag: tar.TypeReg, Name: "role-token"}), "file exists"},
	} {
		for _, below := range []string{"", "new/data"} {
			parent := t.TempDir()
			_, err := Restore(bytes.NewReader(c.file), datadir.Dir(filepath.Join(parent, below)))
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s: want %q, got %v", name, c.want, err)
			}
			testkit.Same(t, name+": what is left", modes(t, parent), map[string]string{})
		}
	}
}

func TestADirectoryThatHasAnythingIsRefused(t *testing.T) {
	dir := t.TempDir()
	testkit.Must(t, os.WriteFile(filepath.Join(dir, ".notes"), nil, 0o600))
	_, err := Restore(iotest.ErrReader(errors.New("it was read")), datadir.Dir(dir))
	if err == nil || !strings.Contains(err.Error(), `is not empty: it has ".notes"`) {
		t.Errorf("got %v", err)
	}
	testkit.Same(t, "the files", modes(t, dir), map[string]string{".notes": "-rw-------"})
}

func TestANewFileSystemCountsAsEmpty(t *testing.T) {
	dir := t.TempDir()
	testkit.Must(t, os.Mkdir(filepath.Join(dir, "lost+found"), 0o700))
	_, err := Restore(bytes.NewReader(sample(t, current())), datadir.Dir(dir))
	testkit.Must(t, err)
}
