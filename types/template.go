package types

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// TemplatePart is a piece of a route's path: literal text, or a parameter.
//
// +kubebuilder:object:generate=false
type TemplatePart struct {
	Literal string
	// Param is the parameter's name, and empty for literal text.
	Param string
	// Pattern is the parameter's regular expression. Without one it matches within a segment.
	Pattern string
}

const (
	maxTemplateLength = 2048
	// maxPatternSize bounds a path's regular expressions with their repeats written out. A match may
	// take that many steps for each byte of a request's path.
	maxPatternSize = 5000
)

// ParseTemplate splits a path such as /users/{id}/files/{path:.+} into its parts.
func ParseTemplate(template string) ([]TemplatePart, error) {
	if len(template) > maxTemplateLength {
		return nil, fmt.Errorf("must be at most %d bytes, a fixed limit; match the rest with a parameter, or a prefix", maxTemplateLength)
	}
	if !utf8.ValidString(template) {
		return nil, errors.New("must be UTF-8 text; write other bytes as escapes, such as %E9")
	}
	var parts []TemplatePart
	size := 0
	for rest := template; rest != ""; {
		if brace := strings.IndexAny(rest, "{}"); brace != 0 {
			if brace < 0 {
				brace = len(rest)
			}
			parts, rest = append(parts, TemplatePart{Literal: rest[:brace]}), rest[brace:]
			continue
		}
		end := closingBrace(rest)
		if end < 0 {
			return nil, errors.New("its braces do not pair up; write a parameter as {name} or {name:regexp}")
		}
		part, partSize, err := parseParam(rest[1:end])
		if err != nil {
			return nil, err
		}
		if size += partSize; size > maxPatternSize {
			return nil, fmt.Errorf("its regular expressions repeat to more than %d steps, a fixed limit; write + or * for a count in braces", maxPatternSize)
		}
		// Parameters become headers, whose names ignore case.
		if slices.ContainsFunc(parts, func(p TemplatePart) bool { return strings.EqualFold(p.Param, part.Param) }) {
			return nil, fmt.Errorf("parameter %q appears twice", part.Param)
		}
		parts, rest = append(parts, part), rest[end+1:]
	}
	return parts, nil
}

// closingBrace finds the partner of the brace that text starts with, or returns -1.
func closingBrace(text string) int {
	if text[0] != '{' {
		return -1
	}
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

func parseParam(text string) (part TemplatePart, size int, err error) {
	name, pattern, hasPattern := strings.Cut(text, ":")
	if name == "" || strings.Trim(name, wordCharacters) != "" {
		return part, 0, fmt.Errorf("parameter name %q must be letters, digits, dashes, dots and underscores", name)
	}
	if hasPattern && pattern == "" {
		return part, 0, fmt.Errorf("parameter %q has nothing after its colon", name)
	}
	// The router compiles it inside a group, which an open \Q would swallow.
	for _, expression := range []string{pattern, "(" + pattern + ")"} {
		tree, err := syntax.Parse(expression, syntax.Perl)
		if err != nil {
			return part, 0, fmt.Errorf("parameter %q: %w", name, err)
		}
		size = expandedSize(tree)
	}
	return TemplatePart{Param: name, Pattern: pattern}, size, nil
}

// expandedSize is about how many instructions an expression compiles to, which can be millions.
func expandedSize(tree *syntax.Regexp) int {
	size := 1
	if tree.Op == syntax.OpLiteral {
		size = len(tree.Rune)
	}
	for _, inner := range tree.Sub {
		size += expandedSize(inner)
	}
	if tree.Op == syntax.OpRepeat {
		size *= max(1, tree.Min, tree.Max)
	}
	return size
}
