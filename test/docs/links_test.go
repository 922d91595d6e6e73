package docs

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

var (
	codeSpan    = regexp.MustCompile("``.*?``|`[^`]*`")
	linkTarget  = regexp.MustCompile(`\]\(([^)\s]*)\)`)
	heading     = regexp.MustCompile(`^#+ +(.*)`)
	notInAnchor = regexp.MustCompile(`\]\([^)]*\)|[^\pL\pN _-]`)
)

func TestEveryRelativeLinkLeadsSomewhere(t *testing.T) {
	broken, checked := brokenLinks(allPages(t))
	for _, link := range broken {
		t.Error(link)
	}
	if checked < 200 {
		t.Errorf("found only %d links", checked)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	p, _ := parsePage("docs/a.md", "# The `a` page's title\n## Twice\n## Twice\n"+
		"[good](#the-a-pages-title) [good](a.md#twice-1) [good](../go.mod) [outside](https://example.com/b.md) `[code](b.md)`\n"+
		"```sh\n# comment [code](b.md)\n```\n"+
		"[bad](b.md) ![bad](#comment) [bad](../go.mod#twice)\n")
	broken, _ := brokenLinks([]page{p})
	testkit.Same(t, "broken links", broken, []string{
		"docs/a.md:8: there is no file docs/b.md", "docs/a.md:8: docs/a.md has no heading #comment", "docs/a.md:8: go.mod has no heading #twice",
	})
}

func brokenLinks(pages []page) (broken []string, checked int) {
	anchors := map[string]map[string]bool{}
	for _, p := range pages {
		anchors[p.path] = p.anchors()
	}
	for _, p := range pages {
		for i, line := range p.prose {
			for _, link := range linkTarget.FindAllStringSubmatch(codeSpan.ReplaceAllString(line, ""), -1) {
				if strings.Contains(link[1], "://") {
					continue
				}
				checked++
				file, anchor, _ := strings.Cut(link[1], "#")
				target := p.path
				if file != "" {
					target = path.Join(path.Dir(p.path), file)
				}
				if _, err := os.Stat(filepath.Join(root, target)); err != nil && anchors[target] == nil {
					broken = append(broken, fmt.Sprintf("%s:%d: there is no file %s", p.path, i+1, target))
				} else if anchor != "" && !anchors[target][anchor] {
					broken = append(broken, fmt.Sprintf("%s:%d: %s has no heading #%s", p.path, i+1, target, anchor))
				}
			}
		}
	}
	return broken, checked
}

// anchors names the page's headings as GitHub does.
func (p page) anchors() map[string]bool {
	anchors := map[string]bool{}
	for _, line := range p.prose {
		title := heading.FindStringSubmatch(line)
		if title == nil {
			continue
		}
		plain := strings.ReplaceAll(strings.ToLower(notInAnchor.ReplaceAllString(title[1], "")), " ", "-")
		anchor := plain
		for n := 1; anchors[anchor]; n++ {
			anchor = fmt.Sprint(plain, "-", n)
		}
		anchors[anchor] = true
	}
	return anchors
}
