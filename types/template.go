package types

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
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

const maxTemplateLength = 2048

// ParseTemplate splits a path such as /users/{id}/files/{path:.+} into its parts.
func ParseTemplate(template string) ([]TemplatePart, error) {
	if len(template) > maxTemplateLength {
		return nil, fmt.Errorf("must be at most %d bytes", maxTemplateLength)
	}
	var parts []TemplatePart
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
		part, err := parseParam(rest[1:end])
		if err != nil {
			return nil, err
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

func parseParam(text string) (TemplatePart, error) {
	name, pattern, hasPattern := strings.Cut(text, ":")
	if name == "" || strings.Trim(name, wordCharacters) != "" {
		return TemplatePart{}, fmt.Errorf("parameter name %q must be letters, digits, dashes, dots and underscores", name)
	}
	if hasPattern && pattern == "" {
		return TemplatePart{}, fmt.Errorf("parameter %q has nothing after its colon", name)
	}
	// The router compiles it inside a group, which an open \Q would swallow.
	for _, expression := range []string{pattern, "(" + pattern + ")"} {
		if _, err := regexp.Compile(expression); err != nil {
			return TemplatePart{}, fmt.Errorf("parameter %q: %w", name, err)
		}
	}
	return TemplatePart{Param: name, Pattern: pattern}, nil
}
