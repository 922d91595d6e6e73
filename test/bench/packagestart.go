package main

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"example.com/fission-bundle/test/internal/harness"
)

// These make 50 MB in 5,000 files.
const libraries, filesPerLibrary, bytesPerFile = 100, 50, 10_000

// packageStart compares cold starts of a large package that has run before with those of its function alone.
func packageStart(dir string) (results []result, err error) {
	for _, d := range dialects() {
		err := onPlatform(dir, d.environment, nil, func(p *harness.Client) error {
			compared, err := d.comparePackages(p, filepath.Join(dir, "package-source-"+d.environment))
			results = append(results, compared)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

func (d dialect) comparePackages(p *harness.Client, source string) (result, error) {
	code, err := d.writePackage(source)
	if err != nil {
		return result{}, err
	}
	if _, err := p.Fission("pkg", "create", "--name", "large", "--env", d.environment, "--deploy", source); err != nil {
		return result{}, err
	}
	var large, small []time.Duration
	for i := range 1 + coldStarts {
		largeTook, err := d.timeOnce(p, fmt.Sprint("large-", i), "--pkg", "large")
		if err != nil {
			return result{}, err
		}
		smallTook, err := d.timeOnce(p, fmt.Sprint("small-", i), "--code", code)
		if err != nil {
			return result{}, err
		}
		large, small = append(large, largeTook), append(small, smallTook)
	}
	return ratio(d.title+" cold start of 50 MB, over one file", large[1:], small[1:], atMost(2), "its very first took "+rounded(large[0])), nil
}

// timeOnce times the cold start of a new function, and leaves no instance of it.
func (d dialect) timeOnce(p *harness.Client, name string, source ...string) (time.Duration, error) {
	url, err := d.deployToFullPool(p, name, source...)
	if err != nil {
		return 0, err
	}
	took, err := timeFromPool(p, name, url, 2*lull)
	return took, errors.Join(err, deleteFunction(p, name))
}

// writePackage puts the function among libraries that it does not import, and returns its file.
func (d dialect) writePackage(dir string) (string, error) {
	for library := range libraries {
		folder := filepath.Join(dir, d.dependencies, fmt.Sprint("library", library), "lib")
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return "", err
		}
		for file := range filesPerLibrary {
			noise := make([]byte, bytesPerFile/2)
			_, _ = rand.Read(noise) // It never fails.
			if err := os.WriteFile(filepath.Join(folder, fmt.Sprint("module", file, filepath.Ext(d.file))), hex.AppendEncode(nil, noise), 0o600); err != nil {
				return "", err
			}
		}
	}
	return d.writeFunction(dir)
}
