package archive

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"example.com/fission-bundle/internal/archive"
)

const emptyZipSignature = "PK\x05\x06"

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

// startOfFile returns enough of a file to tell a zip by, if it is a regular file that can be read.
func startOfFile(path string) (start []byte, regular bool) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, false // Opening a pipe would block.
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, false
	}
	defer func() { _ = file.Close() }()
	return startOf(file), true
}

func startOf(content io.ReaderAt) []byte {
	start := make([]byte, archive.SignatureSize)
	n, _ := content.ReadAt(start, 0) // What cannot be read is no zip.
	return start[:n]
}
