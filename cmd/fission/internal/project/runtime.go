package project

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ErrUnknownRuntime is the error for a project that says too little, or too much, about its runtime.
var ErrUnknownRuntime = errors.New("cannot tell the runtime")

const nameRuntime = "name it with --runtime node, python, go, binary or static"

func runtimeOfExtension(name string) string {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".js", ".mjs", ".cjs":
		return "node"
	case ".py":
		return "python"
	case ".go":
		return "go"
	case ".sh", ".bash":
		return "binary"
	case ".html", ".htm":
		return "static"
	}
	return ""
}

func (p *Project) inferRuntime() (string, error) {
	if !p.isDir {
		switch runtime := runtimeOfFile(p.Path); {
		case runtime != "":
			return runtime, nil
		case filepath.Ext(p.Path) == ".ts":
			return "", fmt.Errorf(`%s has to be compiled: give its directory, with a "prepare" script in package.json that does so`, p.Path)
		}
		return "", fmt.Errorf("%w of %s from its extension or its first line; %s", ErrUnknownRuntime, p.Path, nameRuntime)
	}
	entries, err := os.ReadDir(p.Path)
	if err != nil {
		return "", err
	}
	// Each way of telling counts only if those before it say nothing.
	for _, tell := range []func(name string) string{
		func(name string) string {
			return map[string]string{"go.mod": "go", "requirements.txt": "python", "main.py": "python", "package.json": "node"}[name]
		},
		func(name string) string {
			return map[string]string{"index.html": "static", "index.htm": "static"}[name]
		},
		func(name string) string {
			if runtime := runtimeOfExtension(name); runtime != "binary" && runtime != "static" {
				return runtime
			}
			return ""
		},
		func(name string) string { return runtimeOfFile(filepath.Join(p.Path, name)) },
	} {
		var runtimes, signs []string
		for _, entry := range entries {
			name := entry.Name()
			if entry.IsDir() || name[0] == '.' || p.Ignores(filepath.Join(p.Path, name)) {
				continue
			}
			if runtime := tell(name); runtime != "" && !slices.Contains(runtimes, runtime) {
				runtimes, signs = append(runtimes, runtime), append(signs, fmt.Sprintf("%s (%s)", name, runtime))
			}
		}
		if len(runtimes) == 1 {
			return runtimes[0], nil
		} else if len(runtimes) > 1 {
			return "", fmt.Errorf("%w of %s, which has %s; give one file, or %s", ErrUnknownRuntime, p.Path, strings.Join(signs, " and "), nameRuntime)
		}
	}
	return "", fmt.Errorf("%w of %s, which has no code at its top; %s, or start a project with: fission init python|node|go",
		ErrUnknownRuntime, p.Path, nameRuntime)
}

func runtimeOfFile(location string) string {
	if runtime := runtimeOfExtension(location); runtime != "" {
		return runtime
	}
	if info, err := os.Stat(location); err != nil || !info.Mode().IsRegular() {
		return "" // Opening a pipe would block.
	}
	file, err := os.Open(location)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()             // It is only read.
	start, _ := io.ReadAll(io.LimitReader(file, 4)) // What cannot be read is no program.
	if isProgram(start) {
		return "binary"
	}
	return ""
}

// isProgram knows scripts, and the executables of Linux and macOS.
func isProgram(content []byte) bool {
	return slices.ContainsFunc([]string{"#!", "\x7fELF", "\xcf\xfa\xed\xfe"}, func(start string) bool {
		return bytes.HasPrefix(content, []byte(start))
	})
}
