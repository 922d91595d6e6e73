package types

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestParseTemplate(t *testing.T) {
	for template, want := range map[string][]TemplatePart{
		"/":                   {{Literal: "/"}},
		"/users/{id}/":        {{Literal: "/users/"}, {Param: "id"}, {Literal: "/"}},
		"/{name}.{file-type}": {{Literal: "/"}, {Param: "name"}, {Literal: "."}, {Param: "file-type"}},
		"/{path:.+/.+}":       {{Literal: "/"}, {Param: "path", Pattern: ".+/.+"}},
		"/{year:[0-9]{4}}{b}": {{Literal: "/"}, {Param: "year", Pattern: "[0-9]{4}"}, {Param: "b"}},
		"/{a:(?:b|c)}":        {{Literal: "/"}, {Param: "a", Pattern: "(?:b|c)"}},
	} {
		if got, err := ParseTemplate(template); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %+v and error %v, want %+v", template, got, err, want)
		}
	}
}

func TestParseTemplateRefuses(t *testing.T) {
	for template, want := range map[string]string{
		"/{a":                     "braces do not pair up",
		"/a}":                     "braces do not pair up",
		"/{}":                     `parameter name ""`,
		"/{a b}":                  `parameter name "a b"`,
		"/{a:}":                   "nothing after its colon",
		"/{a:[}":                  `parameter "a": error parsing regexp`,
		"/{a:b)(c}":               `parameter "a": error parsing regexp`,
		`/{a:\Qb}`:                `parameter "a": error parsing regexp`,
		"/{id}/{ID}":              `"ID" appears twice`,
		strings.Repeat("/", 2049): "at most 2048 bytes",

		"/{a:(abcdef){1000}}":           "more than 5000 steps",
		"/{a:(ab){999}}/{b:(ab){999,}}": "more than 5000 steps",
	} {
		if _, err := ParseTemplate(template); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.20s: got error %v, want one with %q", template, err, want)
		}
	}
}

// Every text of up to six of the characters that matter is refused, or parsed with nothing lost.
func TestParseTemplateLosesNothing(t *testing.T) {
	var try func(template string)
	try = func(template string) {
		parts, err := ParseTemplate(template)
		rebuilt := ""
		for _, part := range parts {
			if rebuilt += part.Literal; part.Pattern != "" {
				rebuilt += "{" + part.Param + ":" + part.Pattern + "}"
			} else if part.Param != "" {
				rebuilt += "{" + part.Param + "}"
			}
		}
		if err == nil && rebuilt != template {
			t.Errorf("%q parses as %+v", template, parts)
		}
		if len(template) < 6 {
			for _, next := range "{}:a/" {
				try(template + string(next))
			}
		}
	}
	try("")
}
