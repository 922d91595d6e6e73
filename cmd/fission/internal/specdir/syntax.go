package specdir

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const (
	maxDepth = 64
	// maxDocumentSize is as much as the apiserver takes of any resource.
	maxDocumentSize = 8 << 20
	// maxMarks bounds the characters that can begin a node, and so the parser's memory. A full config map has fewer.
	maxMarks = 1 << 20
	// A document may expand to aliasGrowth times its text, and all together by aliasAllowance bytes more.
	aliasGrowth    = 20
	aliasAllowance = 16 << 20
	nodeWeight     = 8
)

// document is one of a file's YAML documents. Each is parsed alone, so a fault in one hides none in the next.
type document struct {
	// text starts with its marker, if it has one.
	text string
	// before is how many lines of the file come before it.
	before int
}

func split(text string) (documents []document) {
	start, end, before, lines := 0, 0, 0, 0
	for line := range strings.Lines(text) {
		if isMarker(line) && end > start {
			documents = append(documents, document{text[start:end], before})
			start, before = end, lines
		}
		end, lines = end+len(line), lines+1
	}
	return append(documents, document{text[start:], before})
}

// isMarker allows for a byte-order mark, which files that were joined have in their midst.
func isMarker(line string) bool {
	rest, found := strings.CutPrefix(strings.TrimPrefix(line, "\ufeff"), "---")
	return found && (rest == "" || strings.ContainsAny(rest[:1], " \t\n"))
}

// syntaxError has a line that counts from the start of its document, and no part of its text.
type syntaxError struct {
	line  int
	cause string
}

// parse returns the document's root, which is nil if it holds nothing. The allowance is spent on aliases.
func (d document) parse(allowance *int) (*yaml.Node, *syntaxError) {
	if fault := d.checkSize(); fault != nil {
		return nil, fault
	}
	lines := strings.Split(d.text, "\n")
	empty := true
	for i, line := range lines {
		if !utf8.ValidString(line) {
			return nil, &syntaxError{i + 1, "the line is not UTF-8 text; save the file as UTF-8"}
		} else if strings.ContainsFunc(line, isForbidden) {
			return nil, &syntaxError{i + 1, "the line has a control character; remove it"}
		}
		lines[i] = strings.TrimPrefix(line, "\ufeff")
		empty = empty && (line == "" || line[0] == '%' || line[0] == '#') // A directive is for the next document.
	}
	if empty {
		return nil, nil
	}
	var parsed yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(strings.Join(lines, "\n")))
	err := decoder.Decode(&parsed)
	if err == nil { // The parser stops at the end of the first value, whatever follows.
		err = decoder.Decode(new(yaml.Node))
	}
	switch {
	case err == nil:
		return nil, &syntaxError{1, "another document follows this one; put a line --- between them"}
	case !errors.Is(err, io.EOF):
		return nil, explain(err, lines)
	case len(parsed.Content) == 0 || isNull(parsed.Content[0]):
		return nil, nil
	}
	root := parsed.Content[0]
	if parsed.HeadComment != "" {
		root.HeadComment = parsed.HeadComment + "\n\n" + root.HeadComment
	}
	root.FootComment = strings.TrimSpace(root.FootComment + "\n\n" + parsed.FootComment)
	left := *allowance + aliasGrowth*len(d.text)
	fault := weigh(root, 0, &left)
	*allowance = max(0, min(*allowance, left))
	return root, fault
}

// checkSize comes before the parser, which builds a whole document before any of it can be weighed.
func (d document) checkSize() *syntaxError {
	const remedy = ", a fixed limit; put large data in a file of the package"
	marks := 0
	for _, mark := range []string{",", ":", "?", "[", "{", "- ", "-\t", "-\n"} {
		marks += strings.Count(d.text, mark)
	}
	switch {
	case len(d.text) > maxDocumentSize:
		return &syntaxError{1, fmt.Sprintf("the document is larger than %d MiB%s", maxDocumentSize>>20, remedy)}
	case marks > maxMarks:
		return &syntaxError{1, fmt.Sprintf("the document has more than %d commas, colons, brackets and list items%s", maxMarks, remedy)}
	}
	return nil
}

func tooDeep() string {
	return fmt.Sprintf("the document is nested more than %d deep, a fixed limit; check its brackets and indentation", maxDepth)
}

func isForbidden(r rune) bool { return unicode.IsControl(r) && r != '\t' }

// weigh refuses what would take long to expand.
func weigh(node *yaml.Node, depth int, left *int) *syntaxError {
	switch *left -= nodeWeight + len(node.Value); {
	case depth > maxDepth:
		return &syntaxError{node.Line, tooDeep() + ", and whether an alias refers to itself"}
	case *left < 0:
		return &syntaxError{node.Line, fmt.Sprintf(
			"YAML aliases expand the document too far: over %d-fold and by %d MiB, a fixed limit; use fewer aliases of aliases", aliasGrowth, aliasAllowance>>20)}
	case node.Alias != nil:
		return weigh(node.Alias, depth+1, left)
	}
	for _, child := range node.Content {
		if fault := weigh(child, depth+1, left); fault != nil {
			return fault
		}
	}
	return nil
}

// explain words the library's error, whose line is often that of the block around the fault.
func explain(err error, lines []string) *syntaxError {
	parts := regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`).FindStringSubmatch(err.Error())
	stated, _ := strconv.Atoi(parts[1]) // The first line has no number.
	fault := &syntaxError{firstBadLine(lines, stated, parts[2]), "this is not valid YAML: " + parts[2]}
	line := lines[fault.line-1]
	switch indent := line[:len(line)-len(strings.TrimLeftFunc(line, unicode.IsSpace))]; {
	case strings.HasPrefix(parts[2], "unknown anchor"): // The name may be a password.
		fault.cause = "a value begins with '*', and is no alias of an anchor in this document; put it in quotes"
	case strings.HasPrefix(parts[2], "exceeded max depth"):
		fault.cause = tooDeep()
	case strings.Contains(indent, "\t"):
		fault.cause = "the line is indented with a tab, which YAML forbids; use spaces"
	case strings.ContainsFunc(line, isOddSpace):
		fault.cause = oddSpace
	case fault.line > 1 && strings.ContainsFunc(lines[fault.line-2], isOddSpace): // It has joined that line to this one.
		fault = &syntaxError{fault.line - 1, oddSpace}
	case strings.HasPrefix(line, "```"):
		fault.cause = "the line is the fence of a Markdown code block; remove it"
	case slices.ContainsFunc([]string{"<<<<<<<", "=======", ">>>>>>>"}, func(mark string) bool { return strings.HasPrefix(line, mark) }):
		fault.cause = "the file has the marks of a merge conflict; resolve it"
	default:
		fault.cause += "; check the indentation and the quotes here and just above, and that each ':' has a space after it"
	}
	return fault
}

// firstBadLine finds the fewest lines that give the same error.
func firstBadLine(lines []string, stated int, cause string) int {
	low, high := min(max(stated, 1), len(lines)), len(lines)
	for low < high {
		middle := (low + high) / 2
		decoder := yaml.NewDecoder(strings.NewReader(strings.Join(lines[:middle], "\n") + "\n"))
		if err := errors.Join(decoder.Decode(new(yaml.Node)), decoder.Decode(new(yaml.Node))); err != nil && strings.Contains(err.Error(), cause) {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low
}

const oddSpace = "the line has a no-break or zero-width space, as text from a web page may; type a plain space in its place"

func isOddSpace(r rune) bool {
	return r >= utf8.RuneSelf && (unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff')
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

func resolved(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}
