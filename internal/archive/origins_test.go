package archive

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

func TestZipsAsPeopleMakeThem(t *testing.T) {
	for origin, c := range map[string]struct {
		zip  []byte
		want []string
	}{
		"Finder": {
			zipOf(t, member{"app/", fs.ModeDir, ""}, file("app/.DS_Store"), file("app/main.py"), member{"__MACOSX/", fs.ModeDir, ""}, file("__MACOSX/app/._main.py")),
			[]string{"code/", "code/app/", "code/app/main.py -rw- text"},
		},
		"Explorer, with a DOS code page and no modes": {
			dosZip(t, "caf\x82.txt", "text", "build.sh", "#!/bin/sh", "tool", "\x7fELF", "empty", ""),
			[]string{"code/", "code/build.sh -rwx #!/bin/sh", "code/café.txt -rw- text", "code/empty -rw- ", "code/tool -rwx \x7fELF"},
		},
		"PowerShell": {
			dosZip(t, `app\lib\`, "", `app\lib\a.py`, "text", `app\main.py`, "text"),
			[]string{"code/", "code/app/", "code/app/lib/", "code/app/lib/a.py -rw- text", "code/app/main.py -rw- text"},
		},
		"Dropbox": {dosZip(t, "/", "", "main.py", "text"), []string{"code/", "code/main.py -rw- text"}},
	} {
		testkit.Must(t, Check(bytes.NewReader(c.zip), int64(len(c.zip))))
		tree, err := unpack(t, c.zip)
		testkit.Must(t, err)
		testkit.Same(t, origin, tree, c.want)
	}
}

func TestCheckRefusesWithoutUnpacking(t *testing.T) {
	whole := zipOf(t, file("a"))
	deflate64 := bytes.Clone(whole)
	deflate64[bytes.Index(deflate64, []byte("PK\x01\x02"))+10] = 9 // The method in its directory entry.
	var longIndex bytes.Buffer
	zipped := zip.NewWriter(&longIndex)
	for range maxIndexSize/60_000 + 1 {
		_, err := zipped.CreateRaw(&zip.FileHeader{Name: "a", Comment: strings.Repeat("c", 60_000)})
		testkit.Must(t, err)
	}
	testkit.Must(t, zipped.Close())

	for want, content := range map[string][]byte{
		"leads out of the package": zipOf(t, file("../out")),
		"outside the package":      zipOf(t, symlink("link", "/etc")),
		"damaged or cut off":       whole[:len(whole)/2],
		"more than 4096 MiB":       claiming(t, maxUnpackedSize+1),
		"compressed by method 9":   deflate64,
		"take more than 48 MiB":    longIndex.Bytes(),
	} {
		if err := Check(bytes.NewReader(content), int64(len(content))); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}

func TestWrapper(t *testing.T) {
	for _, c := range []struct{ files, reference, want string }{
		{"app-main/main.py", "", "app-main"},
		{"app-1.0/main.py app-1.0/lib/a.py", "main.main", "app-1.0"},
		{"app/main.py", "application.main", "app"},
		{"hello/hello.js", "hello", "hello"},
		{"hello/hello.py", "hello.main", "hello"},
		{"main/main.py", "", "main"},
		{"main/index.js", "", "main"},
		{"app/build.sh", "./build.sh", "app"},
		{"hello/hello.py hello/main.py", "hello.main", "hello"},
		{"site/site/wsgi.py site/manage.py", "site.wsgi.app", "site"},
		{"tool/tool.sh", "tool.sh", "tool"},
		{"handler/main.py", "handler", "handler"},
		{"site/site/index.html", "site", "site"},

		{"main.py", "", ""},
		{"app/main.py README.md", "", ""},
		{"shop/main.py", "shop.main.main", ""},
		{"shop/run.sh", "shop/run.sh", ""},
		{"app/build.sh", "./app/build.sh", ""},
		{"main/__init__.py", "", ""},
		{"main/__init__.py", "handler", ""},
		{"app/__init__.py", "app.main", ""},
		{"app/handlers.py app/app.yaml", "app.handlers.main", ""},
		{"app/app.py", "app.app.main", ""},
		{"api/api.js api/users.js", "api/users", ""},
		{"api/api.js api/users.js", "api/users.list", ""},
		{"tool/tool.sh", "tool/tool.sh", ""},
		{"site/index.html site/site.css site/main.css", "site/", ""},
		{"docs/index.html", ".", ""},
		{".well-known/security.txt", "", ""},
	} {
		dir := t.TempDir()
		for name := range strings.FieldsSeq(c.files) {
			testkit.Must(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o700))
			testkit.Must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
		}
		testkit.Same(t, fmt.Sprintf("the wrapper of %s, with %q", c.files, c.reference), Wrapper(dir, c.reference), c.want)
	}
}

// dosZip takes names and contents in turn, and writes them as Windows does.
func dosZip(t *testing.T, pairs ...string) []byte {
	t.Helper()
	var out bytes.Buffer
	zipped := zip.NewWriter(&out)
	for i := 0; i < len(pairs); i += 2 {
		w, err := zipped.CreateHeader(&zip.FileHeader{Name: pairs[i], NonUTF8: true, Method: zip.Deflate})
		testkit.Must(t, err)
		_, err = io.WriteString(w, pairs[i+1])
		testkit.Must(t, err)
	}
	testkit.Must(t, zipped.Close())
	return out.Bytes()
}
