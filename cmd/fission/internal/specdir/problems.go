package specdir

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"example.com/fission-bundle/cmd/fission/internal/output"
)

// Position is a line of a file, or with line 0 all of it.
type Position struct {
	File string
	Line int
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Source says where a document and its fields are.
type Source struct {
	Position
	// lines is by paths as validation writes them, such as spec.env[0].name.
	lines map[string]int
	// document is its text, for editing.
	document document
}

// At returns the position of a field, or of the nearest one around it that the file has.
func (s Source) At(path string) Position {
	for ; path != ""; path = path[:max(0, strings.LastIndexAny(path, ".["))] {
		if line, present := s.lines[path]; present {
			return Position{s.File, line}
		}
	}
	return s.Position
}

// Problem is an error or a warning about a place in a file.
type Problem struct {
	Position
	Warning bool
	Text    string
}

func (p Problem) String() string { return output.OneLine(p.Position.String() + ": " + p.Text) }

// Problems gathers all that is wrong, so that it can be told at once.
type Problems []Problem

// Errorf adds an error.
func (p *Problems) Errorf(at Position, format string, args ...any) {
	*p = append(*p, Problem{at, false, fmt.Sprintf(format, args...)})
}

// Warnf adds a warning.
func (p *Problems) Warnf(at Position, format string, args ...any) {
	*p = append(*p, Problem{at, true, fmt.Sprintf(format, args...)})
}

// Warnings returns those, in the order of files and lines.
func (p Problems) Warnings() Problems { return p.only(true) }

// Err returns one error that lists them all, or nil if there are only warnings.
func (p Problems) Err() error {
	switch errors := p.only(false); len(errors) {
	case 0:
		return nil
	case 1:
		return fmt.Errorf("%s", errors[0])
	default:
		return fmt.Errorf("the specs have %d errors:\n  %s", len(errors), output.Join(errors, "\n  ", Problem.String))
	}
}

func (p Problems) only(warnings bool) Problems {
	chosen := slices.DeleteFunc(slices.Clone(p), func(problem Problem) bool { return problem.Warning != warnings })
	slices.SortStableFunc(chosen, func(a, b Problem) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return slices.Compact(chosen)
}
