package archive

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/fission-bundle/internal/testkit"
)

type member struct {
	name    string
	mode    fs.FileMode
	content string
}

func file(name string) member            { return member{name, 0o644, "text"} }
func symlink(name, target string) member { return member{name, fs.ModeSymlink | 0o777, target} }

func TestUnpack(t *testing.T) {
	got, err := unpack(t, zipOf(t,
		symlink("bin/early", "../run"),
		member{"run", fs.ModeSetuid | 0o777, "#!/bin/sh"},
		member{"locked/", fs.ModeDir, ""},
		member{"locked/unreadable", 0, "text"},
		file(`windows\file`),
		file("./a/../tidied"),
		symlink("lib", "windows"),
		symlink("dangling", "nothing"),
	))
	testkit.Must(t, err)
	want := []string{
		"code/",
		"code/bin/",
		"code/bin/early -> ../run",
		"code/dangling -> nothing",
		"code/lib -> windows",
		"code/locked/",
		"code/locked/unreadable -rw- text",
		"code/run -rwx #!/bin/sh",
		"code/tidied -rw- text",
		"code/windows/",
		"code/windows/file -rw- text",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestNothingLeadsOutside(t *testing.T) {
	up := symlink("a/up", "..") // Harmless alone: it leads to the package's root.
	for name, entries := range map[string][]member{
		"parent":                          {file("../out")},
		"parent, deeper in":               {file("a/../../out")},
		"parent, with backslashes":        {file(`..\out`)},
		"parent directory":                {{"../out/", fs.ModeDir, ""}},
		"absolute path":                   {file(filepath.Join(t.TempDir(), "out"))},
		"absolute link":                   {symlink("link", t.TempDir())},
		"relative link":                   {symlink("a/link", "../../out")},
		"link that goes through a link":   {up, symlink("link", "a/up/../out")},
		"link through a later link":       {symlink("link", "a/up/.."), up},
		"link that is placed by a link":   {up, symlink("a/up/link", "../out")},
		"link out of a wrapper folder":    {symlink("wrapper/link", "../out")},
		"link through a missing folder":   {up, symlink("a/up/link", "missing/../../out")},
		"file written through such links": {up, symlink("link", "a/up/.."), file("link/out")},
	} {
		tree, err := unpack(t, zipOf(t, entries...))
		if !strings.Contains(fmt.Sprint(err), "cannot unpack") {
			t.Errorf("%s: got error %v, want the entry refused", name, err)
		}
		if slices.ContainsFunc(tree, func(line string) bool { return !strings.HasPrefix(line, "code/") }) {
			t.Errorf("%s: wrote %v", name, tree)
		}
	}
}

func TestDamagedZips(t *testing.T) {
	whole := zipOf(t, file("a"))
	locked := bytes.Clone(whole)
	locked[bytes.Index(locked, []byte("PK\x01\x02"))+8] |= encrypted // The flags in its directory entry.
	for want, content := range map[string][]byte{
		"it is encrypted":                           locked,
		"damaged or cut off":                        whole[:len(whole)-10],
		`make it again: ` + zip.ErrChecksum.Error(): bytes.Replace(whole, []byte("text"), []byte("flip"), 1),
		`"a" from the zip: the zip is damaged or cut off; make it again: ` + zip.ErrFormat.Error(): claiming(t, 1), // So no zip gets past the limit by understating.
	} {
		if _, err := unpack(t, content); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	for _, sizes := range [][]uint64{{maxUnpackedSize + 1}, {maxUnpackedSize, 1}, {1, 1<<64 - 1}} {
		if tree, err := unpack(t, claiming(t, sizes...)); !strings.Contains(fmt.Sprint(err), "more than 4096 MiB") || tree != nil {
			t.Errorf("sizes %v: got error %v, and wrote %v", sizes, err, tree)
		}
	}
	testkit.Must(t, checkLimits(maxEntries, maxUnpackedSize))
	if err := checkLimits(maxEntries+1, 0); !strings.Contains(fmt.Sprint(err), "more than 200000 files and folders") {
		t.Errorf("too many entries: got error %v", err)
	}
}

func TestTheTextOfLinksIsBounded(t *testing.T) {
	content := bytes.NewReader(zipOf(t, slices.Repeat([]member{symlink("a", strings.Repeat("b", maxPathLength))}, maxIndexSize/maxPathLength+1)...))
	if err := Check(content, content.Size()); !errors.Is(err, errLongIndex) {
		t.Errorf("got error %v", err)
	}
}

func TestUnpackStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	content := bytes.NewReader(zipOf(t, file("a")))
	if err := Unpack(ctx, content, content.Size(), filepath.Join(t.TempDir(), "code")); !errors.Is(err, context.Canceled) {
		t.Errorf("got error %v, want context.Canceled", err)
	}
}

func TestIsZip(t *testing.T) {
	for content, want := range map[string]bool{string(zipOf(t, file("a"))): true, string(zipOf(t)): true, "PK = 1": false, "": false} {
		if IsZip([]byte(content)) != want {
			t.Errorf("%q: want %v", content, want)
		}
	}
}

// zipOf does not compress, so that a test can find the contents and damage them.
func zipOf(t testing.TB, entries ...member) []byte {
	t.Helper()
	var out bytes.Buffer
	zipped := zip.NewWriter(&out)
	for _, e := range entries {
		header := &zip.FileHeader{Name: e.name}
		header.SetMode(e.mode)
		w, err := zipped.CreateHeader(header)
		testkit.Must(t, err)
		_, err = io.WriteString(w, e.content)
		testkit.Must(t, err)
	}
	testkit.Must(t, zipped.Close())
	return out.Bytes()
}

// claiming makes a zip of four-byte files that state other sizes.
func claiming(t *testing.T, sizes ...uint64) []byte {
	t.Helper()
	var out bytes.Buffer
	zipped := zip.NewWriter(&out)
	for _, size := range sizes {
		w, err := zipped.CreateRaw(&zip.FileHeader{Name: "a", CompressedSize64: 4, UncompressedSize64: size})
		testkit.Must(t, err)
		_, err = io.WriteString(w, "text")
		testkit.Must(t, err)
	}
	testkit.Must(t, zipped.Close())
	return out.Bytes()
}

// unpack unpacks into code/ in an empty directory, and lists all of that directory. Modes are cut
// after the owner's part, since the rest depends on the umask.
func unpack(t *testing.T, content []byte) (tree []string, failure error) {
	t.Helper()
	dir := t.TempDir()
	failure = Unpack(t.Context(), bytes.NewReader(content), int64(len(content)), filepath.Join(dir, "code"))
	files := os.DirFS(dir)
	testkit.Must(t, fs.WalkDir(files, ".", func(name string, e fs.DirEntry, err error) error {
		testkit.Must(t, err)
		info, err := e.Info()
		testkit.Must(t, err)
		if target, err := fs.ReadLink(files, name); err == nil {
			tree = append(tree, name+" -> "+target)
		} else if text, err := fs.ReadFile(files, name); err == nil {
			tree = append(tree, fmt.Sprintf("%s %.4s %s", name, info.Mode(), text))
		} else if name != "." {
			tree = append(tree, name+"/")
		}
		return nil
	}))
	return tree, failure
}
