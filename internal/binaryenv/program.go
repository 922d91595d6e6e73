package binaryenv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"example.com/fission-bundle/internal/loadserver"
)

// headBytes is as much of a file as Linux reads to decide how to run it.
const headBytes = 256

// program is what a function runs.
type program struct {
	argv []string
	// dir is the working directory: the package, or the directory of a single file.
	dir string
	// scratch holds an executable copy of the program, if one was needed.
	scratch string
}

// loadProgram finds the file to run and decides how to run it. It never alters
// the package, which other instances may share.
func loadProgram(codePath, entryPoint string) (*program, error) {
	file, err := filepath.Abs(codePath)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no code at %s", file)
	} else if err != nil {
		return nil, err
	}
	p := &program{dir: filepath.Dir(file)}
	if info.IsDir() {
		p.dir = file
		if file, err = locate(p.dir, entryPoint); err != nil {
			return nil, fmt.Errorf("entry point %q: %w", entryPoint, err)
		}
	}

	head, err := readHead(file)
	head = bytes.TrimPrefix(head, []byte("\ufeff"))
	switch {
	case err != nil:
		return nil, err
	case bytes.HasPrefix(head, []byte("#!")):
		p.argv, err = interpreterCommand(head, file)
	case !isNative(head):
		p.argv = []string{"/bin/sh", file}
	case isExecutable(file):
		p.argv = []string{file}
	default:
		err = p.useExecutableCopy(file)
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// Close removes the copy, if there is one.
func (p *program) Close() error { return os.RemoveAll(p.scratch) }

// locate returns the file that an entry point names. An empty one means the only file.
func locate(dir, entryPoint string) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	if entryPoint == "" && len(entries) == 1 {
		entryPoint = entries[0].Name()
	}
	if entryPoint == "" {
		return "", fmt.Errorf("name the file to run; the package has %s", loadserver.ListNames(entries))
	}
	file := filepath.Join(dir, entryPoint)
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || !filepath.IsLocal(entryPoint) {
		return "", fmt.Errorf("looked for the file %s; the package has %s", entryPoint, loadserver.ListNames(entries))
	}
	return file, nil
}

func readHead(file string) ([]byte, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return io.ReadAll(io.LimitReader(f, headBytes))
}

// interpreterCommand reads a #! line as Linux does, so that a script needs no executable bit.
func interpreterCommand(head []byte, file string) ([]string, error) {
	line, _, _ := strings.Cut(string(head[len("#!"):]), "\n")
	line = strings.TrimSpace(line)
	argv := []string{line, file}
	if gap := strings.IndexAny(line, " \t"); gap >= 0 {
		argv = []string{line[:gap], strings.TrimSpace(line[gap:]), file}
	}
	if !isExecutable(argv[0]) {
		return nil, fmt.Errorf("%s:1: the interpreter %q is not installed", file, argv[0])
	}
	return argv, nil
}

// isNative recognises ELF, and Mach-O in its 64-bit and universal forms.
func isNative(head []byte) bool {
	switch string(head[:min(len(head), 4)]) {
	case "\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe":
		return true
	}
	return false
}

func isExecutable(file string) bool {
	_, err := exec.LookPath(file)
	return err == nil
}

func (p *program) useExecutableCopy(file string) error {
	original, err := os.Open(file)
	if err != nil {
		return err
	}
	defer func() { _ = original.Close() }()

	if p.scratch, err = os.MkdirTemp("", "fission-binary-"); err != nil {
		return fmt.Errorf("%s is not executable, and cannot be copied: %w", file, err)
	}
	p.argv = []string{filepath.Join(p.scratch, filepath.Base(file))}
	duplicate, err := os.OpenFile(p.argv[0], os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o700)
	if err != nil {
		return err
	}
	_, err = io.Copy(duplicate, original)
	return errors.Join(err, duplicate.Close())
}
