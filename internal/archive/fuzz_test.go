package archive

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

// FuzzZipBytes damages the format.
func FuzzZipBytes(f *testing.F) {
	f.Add(zipOf(f, file("a/b"), symlink("a/c", "b"), member{"d/", fs.ModeDir, ""}, member{"e", 0o755, "#!"}))
	var deflated bytes.Buffer
	zipped := zip.NewWriter(&deflated)
	w, err := zipped.Create(`w\caf` + "\x82")
	testkit.Must(f, err)
	_, _ = w.Write(bytes.Repeat([]byte("text"), 100))
	testkit.Must(f, zipped.Close())
	f.Add(deflated.Bytes())
	f.Fuzz(staysInItsDirectory)
}

// FuzzZipEntries keeps the format sound, and so gets further with names and links. Each word is an
// entry, NAME or NAME>TARGET, in which ^ is short for ../.
func FuzzZipEntries(f *testing.F) {
	for _, seed := range []string{"a/b a/c>b d/", "a/u>^ l>a/u/^x l/y", "a/u>^ a/u/l>m/x", "w/a w/b/l>^a", `a\b ./c __MACOSX/x`, "w/l>^x", "a/u>^ a/u/l>m/^^x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, script string) {
		if len(script) > 100 {
			return
		}
		var members []member
		for word := range strings.FieldsSeq(strings.ReplaceAll(script, "^", "../")) {
			if name, target, isLink := strings.Cut(word, ">"); strings.HasSuffix(name, "/") {
				members = append(members, member{name, fs.ModeDir, ""})
			} else if isLink {
				members = append(members, symlink(name, target))
			} else {
				members = append(members, member{name, fs.ModeSetuid | 0o666, "text"})
			}
		}
		staysInItsDirectory(t, zipOf(t, members...))
	})
}

func staysInItsDirectory(t *testing.T, content []byte) {
	outer := t.TempDir()
	dir, zipped := filepath.Join(outer, "code"), bytes.NewReader(content)
	refusal, err := Check(zipped, zipped.Size()), Unpack(t.Context(), zipped, zipped.Size(), dir)
	beside, _ := os.ReadDir(outer)
	if len(beside) > 1 || refusal != nil && (err == nil || len(beside) > 0) {
		t.Fatalf("Check says %v; Unpack says %v, and wrote %v", refusal, err, beside)
	}
	if err != nil {
		return
	}
	checkTree(t, dir)
	_, err = Unwrap(dir, "nothing")
	testkit.Must(t, err)
	checkTree(t, dir)
}

func checkTree(t *testing.T, dir string) {
	testkit.Must(t, filepath.WalkDir(dir, func(name string, e fs.DirEntry, err error) error {
		testkit.Must(t, err)
		info, err := e.Info()
		testkit.Must(t, err)
		if info.Mode()&fs.ModeSymlink != 0 && leadsOut(dir, strings.TrimPrefix(name, dir)) {
			t.Errorf("the link %q leads out", name)
		} else if info.Mode()&fs.ModeSymlink == 0 && info.Mode()&^(fs.ModeDir|0o755) != 0 {
			t.Errorf("%q has mode %v", name, info.Mode())
		}
		return nil
	}))
}

// leadsOut follows a path as the kernel would, once a build had made the folders that are missing.
func leadsOut(dir, name string) bool {
	at, steps := dir, strings.Split(name, "/")
	for links := 0; len(steps) > 0 && links < 40; {
		next := filepath.Join(at, steps[0])
		target, err := os.Readlink(next)
		switch steps = steps[1:]; {
		case len(next) < len(dir), filepath.IsAbs(target):
			return true
		case err == nil:
			steps, links = append(strings.Split(target, "/"), steps...), links+1
		default:
			at = next
		}
	}
	return false
}
