package docs

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

// page is a Markdown file.
type page struct {
	// path is relative to the repository's root.
	path string
	// prose has the file's lines, with those of fenced blocks left empty.
	prose  []string
	blocks []block
}

// block is fenced code.
type block struct {
	// language is the first word after the opening fence, and info the rest.
	language, info string
	// line is the number of the text's first line in the file.
	line int
	text string
}

func readPage(t *testing.T, path string) page {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, path))
	testkit.Must(t, err)
	p, closed := parsePage(path, string(text))
	if !closed {
		t.Fatalf("%s:%d: the block is never closed", path, p.blocks[len(p.blocks)-1].line-1)
	}
	return p
}

func parsePage(path, text string) (p page, closed bool) {
	p = page{path: path, prose: strings.Split(text, "\n")}
	var fence, indent string
	for i, line := range p.prose {
		bare := strings.TrimLeft(line, " ")
		switch info := strings.TrimLeft(bare, "`"); {
		case fence == "" && strings.HasPrefix(bare, "```"):
			fence, indent = strings.TrimSuffix(bare, info), strings.TrimSuffix(line, bare)
			language, rest, _ := strings.Cut(info, " ")
			p.blocks = append(p.blocks, block{language: language, info: rest, line: i + 2})
		case fence == "":
			continue
		case bare == fence:
			fence = ""
		default:
			p.blocks[len(p.blocks)-1].text += strings.TrimPrefix(line, indent) + "\n"
		}
		p.prose[i] = ""
	}
	return p, fence == ""
}

// allPages reads the repository's own Markdown, and none that tools have installed or tests use as data.
func allPages(t *testing.T) (pages []page) {
	t.Helper()
	testkit.Must(t, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != "." && (strings.HasPrefix(entry.Name(), ".") || slices.Contains([]string{"node_modules", "testdata", "dist"}, entry.Name())):
			return fs.SkipDir
		case filepath.Ext(path) == ".md":
			pages = append(pages, readPage(t, path))
		}
		return nil
	}))
	return pages
}
