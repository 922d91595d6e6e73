package archive

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
)

const zipSignature = "PK\x03\x04"

// expand returns the paths that the globs match, each once.
func expand(globs []string) ([]string, error) {
	var paths []string
	for _, glob := range globs {
		matches := []string{glob}
		// A name that exists means itself, even one such as [id].js.
		if _, err := os.Lstat(glob); err != nil {
			if matches, err = filepath.Glob(glob); err != nil {
				return nil, fmt.Errorf("%q is not a glob: %w", glob, err)
			}
		}
		if len(matches) == 0 {
			return nil, fmt.Errorf("%q matches no file", glob)
		}
		for _, match := range matches {
			paths = append(paths, filepath.Clean(match))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

func isZip(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false // Opening a pipe would block.
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	start := make([]byte, len(zipSignature))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == zipSignature
}
