package specdir

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// patterns are lines as a .gitignore has them.
type patterns []pattern

type pattern struct {
	glob              string
	negated, onlyDirs bool
}

func (p *patterns) add(line string) error {
	var added pattern
	added.glob, added.negated = strings.CutPrefix(strings.TrimSpace(line), "!")
	if added.glob, added.onlyDirs = strings.CutSuffix(added.glob, "/"); added.glob == "" {
		return nil
	}
	if !strings.Contains(added.glob, "/") {
		added.glob = "**/" + added.glob
	}
	if added.glob = strings.TrimPrefix(path.Clean(added.glob), "/"); !doublestar.ValidatePattern(added.glob) {
		return fmt.Errorf("%q is not a pattern; close its bracket, or put a backslash before it", line)
	}
	if inside, all := strings.CutSuffix(added.glob, "/**"); all { // The library would match the directory too.
		added.glob = inside + "/**/*"
	}
	*p = append(*p, added)
	return nil
}

// cover reports whether the patterns name a relative path, or a directory that holds it.
func (p patterns) cover(name string, isDir bool) bool {
	if parent := path.Dir(name); parent != path.Dir(parent) && p.cover(parent, true) {
		return true
	}
	for _, last := range slices.Backward(p) {
		if (isDir || !last.onlyDirs) && doublestar.MatchUnvalidated(last.glob, name) {
			return !last.negated
		}
	}
	return false
}
