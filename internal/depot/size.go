package depot

import (
	"fmt"
	"strings"
)

// FormatSize writes a number of bytes for people to read.
func FormatSize(size int64) string {
	if size < 1<<10 {
		return fmt.Sprintf("%d B", size)
	}
	amount, units := float64(size)/(1<<10), []string{"KiB", "MiB", "GiB", "TiB"}
	for amount >= 1<<10 && len(units) > 1 {
		amount, units = amount/(1<<10), units[1:]
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", amount), ".0") + " " + units[0]
}
