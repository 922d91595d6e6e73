package loadserver

import (
	"fmt"
	"io/fs"
	"strings"
)

const mostNamesShown = 30

// ListNames tells what a directory has, for an error about what it lacks.
func ListNames(entries []fs.DirEntry) string {
	if len(entries) == 0 {
		return "nothing"
	}
	var names []string
	for _, entry := range entries[:min(len(entries), mostNamesShown)] {
		if entry.IsDir() {
			names = append(names, entry.Name()+"/")
		} else {
			names = append(names, entry.Name())
		}
	}
	if hidden := len(entries) - len(names); hidden > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), hidden)
	}
	return strings.Join(names, ", ")
}
