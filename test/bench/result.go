package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"
)

type result struct {
	name string
	// figure is a ratio or a count.
	figure float64
	target target
	detail string
}

// target is what a figure must reach. The zero value is no target.
type target struct {
	limit   float64
	minimum bool
}

func atMost(limit float64) target  { return target{limit: limit} }
func atLeast(limit float64) target { return target{limit: limit, minimum: true} }

func (t target) metBy(figure float64) bool {
	if t.minimum {
		return figure >= t.limit
	}
	return t.limit == 0 || figure <= t.limit
}

func (t target) String() string {
	switch {
	case t.limit == 0:
		return "-"
	case t.minimum:
		return fmt.Sprintf("at least %.3g", t.limit)
	}
	return fmt.Sprintf("at most %.3g", t.limit)
}

// sample is a time, or a rate in requests a second.
type sample interface{ time.Duration | int }

// ratio compares the medians of samples that were taken in turn.
func ratio[T sample](name string, ours, floor []T, goal target, more string) result {
	detail := summary(ours) + " against " + summary(floor)
	if more != "" {
		detail += "; " + more
	}
	return result{name, float64(median(ours)) / float64(median(floor)), goal, detail}
}

// summary is the median and the quartiles, which for three samples are the extremes.
func summary[T sample](samples []T) string {
	if len(samples) == 1 {
		return rounded(samples[0])
	}
	return fmt.Sprintf("%s [%s, %s]", rounded(median(samples)), rounded(percentile(samples, 25)), rounded(percentile(samples, 75)))
}

// rounded keeps three digits.
func rounded[T sample](value T) string {
	unit := math.Pow(10, max(0, math.Floor(math.Log10(float64(value)))-2))
	return fmt.Sprint(T(math.Round(float64(value)/unit) * unit))
}

func median[T cmp.Ordered](samples []T) T { return percentile(samples, 50) }

// percentile is the least sample that so many in a hundred do not exceed.
func percentile[T cmp.Ordered](samples []T, percent int) T {
	return slices.Sorted(slices.Values(samples))[(len(samples)*percent+99)/100-1]
}
