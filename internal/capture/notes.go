package capture

import (
	"fmt"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// DroppedNote is the text of the platform's line that stands where others are missing.
func DroppedNote(count int, because string) string {
	if count == 1 {
		return "1 line was dropped here, because " + because
	}
	return fmt.Sprintf("%d lines were dropped here, because %s", count, because)
}

// EndNote is the text of the platform's line about an instance that ended unasked, with a cause such
// as "exit status 3".
func EndNote(cause string) string { return "the instance ended: " + cause }

// NewDroppedCounter registers the count of lines that never reached the log store. The registerer may be nil.
func NewDroppedCounter(metrics prometheus.Registerer) prometheus.Counter {
	return promauto.With(metrics).NewCounter(prometheus.CounterOpts{
		Name: "fission_log_lines_dropped_total", Help: "Lines that functions printed, and that never reached the log store.",
	})
}
