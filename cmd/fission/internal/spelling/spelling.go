// Package spelling finds the name that a mistyped one was meant to be.
package spelling

import "strings"

// Suggestion offers the name that is nearest to what was typed, if one is near enough to be meant.
// It is the end of a sentence, or empty. Letter case does not count.
func Suggestion(typed, dashes string, names []string) string {
	best, bestDistance := "", min(len(typed)/2, 2)+1
	for _, name := range names {
		if d := editDistance(strings.ToLower(typed), strings.ToLower(name)); d < bestDistance && len(name) > 1 {
			best, bestDistance = name, d
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + dashes + best + "?"
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
