package logger

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// kubeletName is that of a container's log file: its count of restarts, and when it was rotated.
var kubeletName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\d{1,9})\.log(?:\.(\d{8}-\d{6})(?:\.gz)?)?$`) })

// errUnsettled means that files were being renamed. Another look will do.
var errUnsettled = errors.New("the log files are being rotated")

// entry is a log file, as its directory has it.
type entry struct {
	path string
	info fs.FileInfo
	// run counts the container's restarts. The files of a run are in the order of rank.
	run  int
	rank int64
}

func (e entry) compressed() bool { return strings.HasSuffix(e.path, ".gz") }

// listFiles returns the log files in a container's directory, oldest first.
func listFiles(dir string) ([]entry, error) {
	// Names change hands in a rotation, so one reading could miss a file, or put it in another's place.
	first, err := readEntries(dir)
	if err != nil {
		return nil, err
	}
	second, err := readEntries(dir)
	if err == nil && !slices.EqualFunc(first, second, func(a, b entry) bool { return a.path == b.path && os.SameFile(a.info, b.info) }) {
		err = errUnsettled
	}
	return second, err
}

func readEntries(dir string) ([]entry, error) {
	files, err := readDir(dir)
	if err != nil {
		return nil, err
	}
	var entries []entry
	for _, file := range files {
		parts := kubeletName().FindStringSubmatch(file.Name())
		if parts == nil {
			continue
		}
		e := entry{path: filepath.Join(dir, file.Name())}
		e.run, _ = strconv.Atoi(parts[1])
		e.rank, _ = strconv.ParseInt(cmp.Or(strings.Replace(parts[2], "-", "", 1), "99999999999999"), 10, 64)
		if file.Type() != fs.ModeSymlink {
			entries = append(entries, e)
		} else if behind, err := dockerEntries(e); err != nil {
			return nil, err
		} else {
			entries = append(entries, behind...)
		}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.run, b.run), cmp.Compare(a.rank, b.rank), cmp.Compare(a.path, b.path))
	})
	// While a file is there beside its compressed copy, the copy may be incomplete.
	entries = slices.CompactFunc(entries, func(a, b entry) bool { return a.run == b.run && a.rank == b.rank })
	for i := range entries {
		if entries[i].info, err = os.Stat(entries[i].path); errors.Is(err, fs.ErrNotExist) {
			return nil, errUnsettled
		} else if err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(entries, func(e entry) bool { return !e.info.Mode().IsRegular() }), nil
}

// dockerEntries lists the files behind a link. Docker rotates NAME to NAME.1, and that to NAME.2.
func dockerEntries(link entry) (entries []entry, err error) {
	target, err := os.Readlink(link.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errUnsettled
	} else if err != nil {
		return nil, err
	} else if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(link.path), target)
	}
	dir, name := filepath.Split(target)
	if _, err := os.Stat(filepath.Dir(filepath.Clean(dir))); errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New(link.path + " is a link to " + target + ", which is out of the logger's reach; add its directory to the chart's logger.extraHostPaths")
	}
	files, err := readDir(dir)
	for _, file := range files {
		suffix, related := strings.CutPrefix(strings.TrimSuffix(file.Name(), ".gz"), name)
		if age, err := strconv.ParseInt(cmp.Or(strings.TrimPrefix(suffix, "."), "0"), 10, 64); related && err == nil {
			entries = append(entries, entry{path: filepath.Join(dir, file.Name()), run: link.run, rank: -age})
		}
	}
	return entries, err
}

// readDir takes a directory that is not there for an empty one.
func readDir(dir string) ([]fs.DirEntry, error) {
	files, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return files, err
}
