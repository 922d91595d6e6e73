package archive

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

// inDirectory moves the test to a new directory with these files. "-> target" makes a link, and
// "#!" an executable.
func inDirectory(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		testkit.Must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		if target, link := strings.CutPrefix(content, "-> "); link {
			testkit.Must(t, os.Symlink(target, name))
		} else if strings.HasPrefix(content, "#!") {
			testkit.Must(t, os.WriteFile(name, []byte(content), 0o700))
		} else {
			testkit.Must(t, os.WriteFile(name, []byte(content), 0o600))
		}
	}
}

func literalOf(t *testing.T, in Input) []byte {
	t.Helper()
	archive, err := (Store{}).Make(t.Context(), in)
	testkit.Must(t, err)
	return archive.Literal
}

// listing gives each file of a zip as its name, mode and content.
func listing(t *testing.T, data []byte) []string {
	t.Helper()
	zipped, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	testkit.Must(t, err)
	var lines []string
	for _, file := range zipped.File {
		if file.Mode()&fs.ModeDir != 0 {
			continue
		}
		reader, err := file.Open()
		testkit.Must(t, err)
		content, err := io.ReadAll(reader)
		testkit.Must(t, err)
		lines = append(lines, fmt.Sprintf("%s %s %s", file.Name, file.Mode(), content))
	}
	return lines
}

func TestEachMatchGoesToTheRootUnderItsBaseName(t *testing.T) {
	inDirectory(t, map[string]string{
		"app/main.py": "m", "app/lib/__init__.py": "", "app/build.sh": "#!", "[id].js": "i", "i.js": "other",
		"linked/bin/tool": "-> ../tool.js", "linked/tool.js": "t", "linked/shared": "-> ../app/main.py", "alias": "-> app/main.py",
	})
	flattened := []string{"build.sh -rwxr-xr-x #!", "lib/__init__.py -rw-r--r-- ", "main.py -rw-r--r-- m"}
	for globs, want := range map[string][]string{
		"app/*":             flattened,
		"app/* app/main.py": flattened,
		"app/lib/ app/*.py": {"lib/__init__.py -rw-r--r-- ", "main.py -rw-r--r-- m"},
		"app/main.py":       {"main.py -rw-r--r-- m"},
		"app":               {"app/build.sh -rwxr-xr-x #!", "app/lib/__init__.py -rw-r--r-- ", "app/main.py -rw-r--r-- m"},
		"[id].js":           {"[id].js -rw-r--r-- i"},
		"alias":             {"alias -rw-r--r-- m"},
		"linked":            {"linked/bin/tool Lrwxrwxrwx ../tool.js", "linked/shared -rw-r--r-- m", "linked/tool.js -rw-r--r-- t"},
	} {
		if diff := cmp.Diff(want, listing(t, literalOf(t, Input{Paths: strings.Fields(globs)}))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", globs, diff)
		}
	}
	t.Chdir("app")
	if diff := cmp.Diff(flattened, listing(t, literalOf(t, Input{Paths: []string{"."}}))); diff != "" {
		t.Errorf(". (-want +got):\n%s", diff)
	}
}

func TestZipsIgnoreOrderTimesAndPrivateModes(t *testing.T) {
	inDirectory(t, map[string]string{"a": "1", "b": "2"})
	first := literalOf(t, Input{Paths: []string{"a", "b"}})
	testkit.Must(t, os.Chtimes("a", time.Time{}, time.Now().Add(-time.Hour)))
	testkit.Must(t, os.Chmod("b", 0o666))
	if !bytes.Equal(first, literalOf(t, Input{Paths: []string{"b", "a"}})) {
		t.Error("the same files gave another zip")
	}
}

func TestALoneZipAndCodeAreStoredAsTheyAre(t *testing.T) {
	inDirectory(t, map[string]string{"a.js": "code", "largest": strings.Repeat("x", types.MaxLiteralSize)})
	zipped := literalOf(t, Input{Paths: []string{"a.js"}})
	testkit.Must(t, os.WriteFile("app.jar", zipped, 0o600))
	if !bytes.Equal(zipped, literalOf(t, Input{Paths: []string{"*.jar"}})) {
		t.Error("a lone zip was zipped again")
	}
	sum := fmt.Sprintf("%X", sha256.Sum256([]byte("code")))
	if got := literalOf(t, Input{Paths: []string{"a.js"}, Verbatim: true, Checksum: sum}); string(got) != "code" {
		t.Errorf("stored %q", got)
	}
	if got := literalOf(t, Input{Paths: []string{"largest"}, Verbatim: true}); len(got) != types.MaxLiteralSize {
		t.Errorf("stored %d bytes of a file at the limit", len(got))
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	inDirectory(t, map[string]string{"a/x": "1", "b/x": "2", "empty": "", "loop/f": "1", "loop/up": "-> ../loop",
		"page.zip": "<html>", "hollow.zip": emptyZipSignature + strings.Repeat("\x00", 18)})
	whole := literalOf(t, Input{Paths: []string{"a/x"}})
	testkit.Must(t, os.WriteFile("cut.zip", whole[:len(whole)-9], 0o600))
	testkit.Must(t, os.WriteFile("escape.zip", bytes.ReplaceAll(literalOf(t, Input{Paths: []string{"loop/f", "page.zip"}}), []byte("page.zip"), []byte("../x.zip")), 0o600))
	for _, test := range []struct {
		in   Input
		want string
	}{
		{Input{Paths: []string{"a/x", "*.py"}}, `"*.py" matches no file`},
		{Input{Paths: []string{"[a"}}, "is not a glob"},
		{Input{Paths: []string{"a/*", "b/*"}}, `a/x and b/x would both be "x"`},
		{Input{Paths: []string{"empty"}}, "no code to store"},
		{Input{Paths: []string{"empty"}, Verbatim: true}, "empty is empty"},
		{Input{Paths: []string{"cut.zip"}}, "cut.zip: the zip is damaged or cut off"},
		{Input{Paths: []string{"cut.zip"}, Verbatim: true}, "cut.zip: the zip is damaged or cut off"},
		{Input{Paths: []string{"escape.zip"}}, "leads out of the package"},
		{Input{Paths: []string{"page.zip"}}, "does not start as a zip does"},
		{Input{Paths: []string{"hollow.zip"}}, "has no entries"},
		{Input{Paths: []string{"fission://archives/abc"}}, "fission archive get-url"},
		{Input{Paths: []string{"a"}, Verbatim: true}, "use --deploy 'a/*'"},
		{Input{Paths: []string{"loop"}}, "links to a directory that holds it"},
		{Input{Paths: []string{"a"}, Checksum: "00"}, "not the given 00"},
		{Input{Paths: []string{"a", "http://127.0.0.1/a.zip"}}, "cannot be combined"},
	} {
		if _, err := (Store{}).Make(t.Context(), test.in); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%+v: got %v, want %q", test.in, err, test.want)
		}
	}
}

func TestAURLIsDownloadedOnlyForItsChecksum(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/code", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "code") })
	site := httptest.NewServer(mux)
	defer site.Close()
	present, absent := []string{site.URL + "/code"}, []string{site.URL + "/absent"}
	sum := types.Checksum{Type: types.ChecksumSHA256, Sum: fmt.Sprintf("%x", sha256.Sum256([]byte("code")))}
	for _, test := range []struct {
		in   Input
		want types.Checksum
	}{
		{Input{Paths: present}, sum},
		{Input{Paths: absent, Checksum: sum.Sum}, sum},
		{Input{Paths: absent, Unverified: true}, types.Checksum{}},
	} {
		got, err := (Store{}).Make(t.Context(), test.in)
		testkit.Must(t, err)
		if diff := cmp.Diff(types.Archive{Type: types.ArchiveURL, URL: test.in.Paths[0], Checksum: test.want}, got); diff != "" {
			t.Errorf("%+v (-want +got):\n%s", test.in, diff)
		}
	}
	if _, err := (Store{}).Make(t.Context(), Input{Paths: absent}); err == nil || !strings.Contains(err.Error(), "404") {
		t.Errorf("a missing URL gave %v", err)
	}
	store, _ := storeAt(t, http.NotFound)
	changed := types.Archive{URL: present[0], Checksum: types.Checksum{Sum: strings.Repeat("0", 64)}}
	var out strings.Builder
	if err := store.Copy(t.Context(), &out, changed); out.Len() > 0 || !strings.Contains(fmt.Sprint(err), sum.Sum+", not the stated "+changed.Checksum.Sum) {
		t.Errorf("fetching changed content gave %q and %v", &out, err)
	}
}
