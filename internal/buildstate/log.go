package buildstate

import (
	"fmt"
	"strings"

	"example.com/fission-bundle/types"
)

// SetLog stores the end of a build's output, before which so many bytes have been cut.
func SetLog(pkg *types.Package, tail string, cut int64) {
	if pkg.Status.BuildLog, pkg.Status.Build.LogCut = tail, cut; cut > 0 {
		pkg.Status.BuildLog = CutLine(cut) + tail
	}
}

// Log returns what SetLog was given.
func Log(pkg *types.Package) (tail string, cut int64) {
	tail, cut = pkg.Status.BuildLog, pkg.Status.Build.LogCut
	if cut > 0 {
		_, tail, _ = strings.Cut(tail, "\n")
	}
	if pkg.Status.BuildStatus == types.BuildFailed {
		tail = strings.TrimSuffix(tail, failureLine(Condition(pkg).Message))
	}
	return tail, cut
}

// CutLine stands in a log for what is missing from it.
func CutLine(size int64) string {
	return fmt.Sprintf("[%d bytes of the log were cut here, since only its end is kept]\n", size)
}

func failureLine(cause string) string { return "Error: " + cause + "\n" }
