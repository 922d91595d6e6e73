package resident

import (
	"fmt"
	"iter"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// ReleaseProgram unmaps the pages of code and constants that have been read so far. Those that are
// needed again come back from the page cache. Initialisation runs a little of every linked package,
// and Linux maps the neighbours of each page too: half of the program, of which a fetcher uses little.
func ReleaseProgram() {
	smaps, _ := os.ReadFile("/proc/self/smaps") // Without it, the pages stay.
	for start, end := range unalteredMappings(string(smaps)) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED) // Likewise.
	}
}

// unalteredMappings yields the read-only mappings of files, but for those in which a loader or a
// debugger has written: that would be lost.
func unalteredMappings(smaps string) iter.Seq2[uintptr, uintptr] {
	return func(yield func(start, end uintptr) bool) {
		var header []string
		unaltered := false
		for line := range strings.Lines(smaps) {
			switch fields := strings.Fields(line); {
			case len(fields) < 2:
			case !strings.HasSuffix(fields[0], ":"):
				header, unaltered = fields, len(fields) > 5 && strings.HasPrefix(fields[5], "/") && (fields[1] == "r-xp" || fields[1] == "r--p")
			case fields[0] == "Anonymous:":
				unaltered = unaltered && fields[1] == "0"
			case fields[0] == "Swap:" && fields[1] == "0" && unaltered:
				var start, end uintptr
				if _, err := fmt.Sscanf(header[0], "%x-%x", &start, &end); err == nil && !yield(start, end) {
					return
				}
			}
		}
	}
}
