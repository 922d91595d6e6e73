// Package output prints tables, labelled fields, JSON and YAML.
package output

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
	"sigs.k8s.io/yaml"
)

// Column is one column of a table of T.
type Column[T any] struct {
	Title string
	Cell  func(T) any
}

// Col makes a column.
func Col[T any](title string, cell func(T) any) Column[T] { return Column[T]{title, cell} }

// Table prints a line of titles and a line for each row. An empty cell shows as a dash, so that
// scripts can count columns.
func Table[T any](out io.Writer, columns []Column[T], rows []T) error {
	aligned := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	line := func(text func(Column[T]) string) {
		cells := make([]string, len(columns))
		for i, column := range columns {
			cells[i] = cmp.Or(strings.Join(strings.Fields(text(column)), " "), "-")
		}
		fmt.Fprintln(aligned, strings.Join(cells, "\t"))
	}
	line(func(column Column[T]) string { return column.Title })
	for _, row := range rows {
		line(func(column Column[T]) string { return fmt.Sprint(column.Cell(row)) })
	}
	return aligned.Flush()
}

// Fields gathers labelled values, to print one a line.
type Fields [][2]string

// Add adds a field, unless its value is empty.
func (f *Fields) Add(label string, value any) {
	if text := fmt.Sprint(value); text != "" {
		*f = append(*f, [2]string{label + ":", text})
	}
}

// String lines the values up, those of several lines too.
func (f Fields) String() string {
	width := 0
	for _, field := range f {
		width = max(width, len(field[0]))
	}
	var text strings.Builder
	for _, field := range f {
		label := field[0]
		for line := range strings.SplitSeq(strings.TrimRight(field[1], "\n"), "\n") {
			fmt.Fprintf(&text, "%-*s %s\n", width, label, line)
			label = ""
		}
	}
	return text.String()
}

// JSON prints a value as indented JSON.
func JSON(out io.Writer, value any) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// YAML prints a value as YAML, with the keys of its JSON.
func YAML(out io.Writer, value any) error {
	text, err := yaml.Marshal(value)
	if err == nil {
		_, err = out.Write(text)
	}
	return err
}

// Age is the time since a moment, in round figures.
func Age(since time.Time) string { return duration.HumanDuration(time.Since(since)) }

// Pairs writes a map as KEY=VALUE,... in the order of its keys.
func Pairs(pairs map[string]string) string {
	return Join(slices.Sorted(maps.Keys(pairs)), ",", func(key string) string { return key + "=" + pairs[key] })
}

// Join writes each item, with a separator between them.
func Join[T any](items []T, separator string, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, separator)
}
