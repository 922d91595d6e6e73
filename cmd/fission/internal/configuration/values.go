package configuration

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v3"
	corev1 "k8s.io/api/core/v1"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/internal/kinds"
)

func valueFlags() []cli.Flag {
	return []cli.Flag{
		command.Repeated("from-literal", "set a key, as `KEY=VALUE`"),
		command.Repeated("from-file", "set a key to the content of a file, as `[KEY=]PATH`; a directory gives a key for each file in it"),
		command.Repeated("from-env-file", "set a key for each KEY=VALUE line of a `FILE`"),
	}
}

// reader gathers the values that a command line gives. None of its errors quotes one, nor anything
// that may be one that was mistyped.
type reader struct {
	call   *command.Call
	values map[string][]byte
}

func readValues(call *command.Call) (map[string][]byte, error) {
	r := reader{call, map[string][]byte{}}
	for i, literal := range call.Flags.StringSlice("from-literal") {
		key, value, isPair := strings.Cut(literal, "=")
		if !isPair {
			return nil, command.Usagef("--from-literal number %d has no '='; write it as KEY=VALUE", i+1)
		} else if !kinds.ValidKey(key) {
			return nil, command.Usagef("--from-literal number %d: the key, before the '=', %s", i+1, kinds.KeyRule)
		} else if err := r.add(key, []byte(value)); err != nil {
			return nil, err
		}
	}
	for _, argument := range call.Flags.StringSlice("from-file") {
		if err := r.addPath(argument); err != nil {
			return nil, fmt.Errorf("--from-file: %w", err)
		}
	}
	for _, path := range call.Flags.StringSlice("from-env-file") {
		if err := r.addEnvFile(path); err != nil {
			return nil, fmt.Errorf("--from-env-file: %w", err)
		}
	}
	return r.values, nil
}

func (r reader) add(key string, value []byte) error {
	if _, twice := r.values[key]; twice {
		return command.Usagef("key %q is given twice; give it once", key)
	}
	r.values[key] = value
	return nil
}

func (r reader) addPath(argument string) error {
	key, path, named := strings.Cut(argument, "=")
	if _, err := os.Stat(argument); !named || err == nil { // A path may have a '=' of its own.
		key, path, named = filepath.Base(argument), argument, false
	}
	info, err := os.Stat(path)
	switch {
	case err != nil && named:
		return fmt.Errorf("the file for key %q cannot be read: %w; to give the value itself, use --from-literal", key, errors.Unwrap(err))
	case err != nil:
		return err
	case !info.IsDir():
		return r.addFile(key, path)
	case named:
		return fmt.Errorf("%s is a directory, whose files are the keys; leave out %q", path, key+"=")
	}
	return r.addDirectory(path)
}

func (r reader) addDirectory(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	before := len(r.values)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch info, err := os.Stat(path); {
		case isLitter(entry.Name()):
		case err != nil:
			return err
		case !info.Mode().IsRegular():
			r.call.Warnf("%s is left out: only the files directly in %s become keys", path, dir)
		default:
			if err := r.addFile(entry.Name(), path); err != nil {
				return err
			}
		}
	}
	if len(r.values) == before {
		return fmt.Errorf("%s has no files in it", dir)
	}
	return nil
}

// isLitter recognises what file managers, and Kubernetes' own volumes, leave in a directory.
func isLitter(name string) bool {
	return name == ".DS_Store" || name == "Thumbs.db" || name == "desktop.ini" || strings.HasPrefix(name, "._") || strings.HasPrefix(name, "..")
}

func (r reader) addFile(key, path string) error {
	if !kinds.ValidKey(key) {
		return fmt.Errorf("the key for %s %s; choose one with --from-file KEY=PATH", path, kinds.KeyRule)
	}
	content, err := readAtMost(path, corev1.MaxSecretSize)
	if err != nil {
		return err
	}
	return r.add(key, content)
}

func (r reader) addEnvFile(path string) error {
	content, err := readAtMost(path, 4*corev1.MaxSecretSize) // It may be in UTF-16, and have comments.
	if err != nil {
		return err
	}
	entries, err := parseEnvFile(content)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if len(entries) == 0 {
		return fmt.Errorf("%s has no KEY=VALUE line", path)
	}
	values := map[string]string{}
	for _, entry := range entries {
		if _, again := values[entry.key]; again {
			r.call.Warnf("%s: line %d sets %s again; the later value counts", path, entry.line, entry.key)
		}
		values[entry.key] = entry.value
	}
	for key, value := range values {
		if err := r.add(key, []byte(value)); err != nil {
			return err
		}
	}
	return nil
}

// readAtMost also reads a pipe, such as /dev/stdin.
func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // It was only read.
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(content)) > limit {
		return nil, fmt.Errorf("%s is too large: all values together may take 1 MiB; put large files in the package", path)
	}
	return content, err
}
