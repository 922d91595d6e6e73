package e2e

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"example.com/fission-bundle/types"
)

// zipCommand writes a zip as some other tool would. The script's files give the contents.
func zipCommand(ts *testscript.TestScript, _ bool, args []string) {
	style, name := args[0], args[1]
	var out bytes.Buffer
	zipped := zip.NewWriter(&out)
	for _, entry := range args[2:] {
		path, source, _ := strings.Cut(entry, "=")
		header, content := &zip.FileHeader{Name: path}, ""
		if target, isLink := strings.CutPrefix(source, "->"); isLink {
			header.SetMode(fs.ModeSymlink | 0o777)
			content = target
		} else if source == "BULK" {
			for len(content) <= types.MaxLiteralSize {
				content += strings.Repeat(rand.Text(), 1000)
			}
		} else if content = ts.ReadFile(source); style == "unix" {
			info, err := os.Stat(ts.MkAbs(source))
			ts.Check(err)
			header.SetMode(info.Mode())
		}
		w, err := zipped.CreateHeader(header)
		ts.Check(err)
		_, err = io.WriteString(w, content)
		ts.Check(err)
	}
	ts.Check(zipped.Close())
	if style == "cut" {
		out.Truncate(out.Len() - 30)
	}
	ts.Check(os.WriteFile(ts.MkAbs(name), out.Bytes(), 0o600))
}
