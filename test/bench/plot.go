package main

import (
	"fmt"
	"html"
	"os"
	"strings"
)

// The plot's layout, in pixels.
const (
	plotWidth, rowHeight, headHeight = 980, 22, 40
	// Bars begin at barsLeft, and one that just meets its target is targetWidth long.
	barsLeft, targetWidth = 520, 240
)

// plot draws, as SVG, how much of its target's allowance each figure takes.
func plot(path string, results []result) error {
	var rows strings.Builder
	y := headHeight
	for _, r := range results {
		if r.target.limit == 0 {
			continue
		}
		share, colour := r.figure/r.target.limit, "#2f7d5b"
		if r.target.minimum {
			share = 1 / share
		}
		if !r.target.metBy(r.figure) {
			colour = "#b3402e"
		}
		fmt.Fprintf(&rows, `<text x="%d" y="%d" text-anchor="end">%s</text>`, barsLeft-10, y+14, html.EscapeString(r.name))
		fmt.Fprintf(&rows, `<rect x="%d" y="%d" width="%.0f" height="14" fill="%s"/>`, barsLeft, y+3, min(max(share, 0), 1.25)*targetWidth, colour)
		fmt.Fprintf(&rows, "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%.3g; %s</text>\n", plotWidth-10, y+14, r.figure, r.target)
		y += rowHeight
	}
	const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="12">
<rect width="%[1]d" height="%[2]d" fill="white"/>
<text x="%[3]d" y="24" text-anchor="middle">The target. Shorter is better.</text>
%[4]s<path d="M%[3]d 32V%[2]d" stroke="black" stroke-dasharray="4"/>
</svg>
`
	return os.WriteFile(path, fmt.Appendf(nil, svg, plotWidth, y+10, barsLeft+targetWidth, rows.String()), 0o644)
}
