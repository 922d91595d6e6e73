package main

import (
	"errors"
	"fmt"
	"io"
	"text/tabwriter"
)

// report prints the results, and returns an error for each that misses its target.
func report(to io.Writer, results []result) error {
	var misses []error
	table := tabwriter.NewWriter(to, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "MEASURE\tFIGURE\tTARGET\tDETAIL: MEDIAN [QUARTILES]")
	for _, r := range results {
		fmt.Fprintf(table, "%s\t%.3g\t%s\t%s\n", r.name, r.figure, r.target, r.detail)
		if !r.target.metBy(r.figure) {
			misses = append(misses, fmt.Errorf("%s misses its target", r.name))
		}
	}
	return errors.Join(table.Flush(), errors.Join(misses...))
}
