package surface

import (
	"fmt"
	"strings"
)

// Table is a Markdown table after an empty line, or nothing if there are no rows.
func Table(head []string, rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	var table strings.Builder
	fmt.Fprintf(&table, "\n| %s |\n|%s\n", strings.Join(head, " | "), strings.Repeat("---|", len(head)))
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprintf(&table, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
		}
		table.WriteString("|\n")
	}
	return table.String()
}

// Prose keeps plain text from being read as Markdown.
func Prose(text string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "<", `\<`, "$", `\$`, "[", `\[`, "`", "\\`", "\n", " ").Replace(text)
}

// Code lists words, each as code.
func Code(words ...string) string {
	if len(words) == 0 {
		return ""
	}
	return "`" + strings.Join(words, "`, `") + "`"
}

// Link leads to the heading with this text, on the same page.
func Link(heading string) string {
	return fmt.Sprintf("[%s](#%s)", heading, strings.NewReplacer(" ", "-", ".", "").Replace(strings.ToLower(heading)))
}
