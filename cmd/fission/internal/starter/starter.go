// Package starter is "fission init", which writes a small project.
package starter

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/project"
	"example.com/fission-bundle/internal/runner"
)

// Files whose names end in .tmpl lose that ending, which hides them from this repository's own tools.
//
//go:embed templates
var templates embed.FS

// Command returns the command.
func Command() command.Command {
	return command.Command{
		Names:     "init",
		Summary:   "Write a small project in Python, Node.js or Go, into a directory or the current one",
		Arguments: "python|node|go [DIR]",
		Examples:  []string{"fission init python hello", "fission init go"},
		Offline:   true,
		Run:       run,
	}
}

func run(_ context.Context, call *command.Call) error {
	args := call.Flags.Args()
	runtime, dir := runner.BuiltIn(strings.ToLower(args.First())), filepath.Clean(cmp.Or(args.Get(1), "."))
	switch {
	case !args.Present():
		return command.Usagef("name the language: python, node or go")
	case !slices.Contains([]string{"python", "node", "go"}, runtime):
		return command.Usagef("there is no project for %q; name the language first: python, node or go", args.First())
	case args.Len() > 2:
		return command.Usagef("unexpected argument %q; give a language, and at most one directory", args.Get(2))
	case args.Len() == 2 && args.Get(1) == "":
		return command.Usagef("the name of the directory is empty")
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return fmt.Errorf("%s is a file; name a directory, or run it with: fission dev %s", dir, quoted(dir))
	}
	files, err := render(runtime, dir)
	if err != nil {
		return err
	}
	paths := slices.Sorted(maps.Keys(files))
	if taken := slices.DeleteFunc(slices.Clone(paths), isFree); len(taken) > 0 {
		return fmt.Errorf("nothing was written, since that would replace %s; name a new directory, as in: fission init %s DIR", strings.Join(taken, ", "), runtime)
	}
	for i, file := range paths {
		if err := writeNew(file, files[file]); err != nil {
			for _, written := range paths[:i] {
				err = errors.Join(err, os.Remove(written))
			}
			return err
		}
	}
	fmt.Fprintf(call.Out, "Wrote %s\n\nRun it, and see each save live:\n  fission dev %s\nDeploy it to stay:\n  fission spec apply --wait --specdir %s\n",
		strings.Join(paths, ", "), quoted(dir), quoted(filepath.Join(dir, "specs")))
	return nil
}

// render returns the project's files by their paths.
func render(runtime, dir string) (map[string]string, error) {
	values := strings.NewReplacer("${NAME}", project.Name(dir), "${RUNTIME}", runtime, "${UID}", uuid.NewString())
	files := map[string]string{}
	for folder, into := range map[string]string{runtime: dir, "specs": filepath.Join(dir, "specs")} {
		entries, err := templates.ReadDir(path.Join("templates", folder))
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			text, err := templates.ReadFile(path.Join("templates", folder, entry.Name()))
			if err != nil {
				return nil, err
			}
			files[filepath.Join(into, strings.TrimSuffix(entry.Name(), ".tmpl"))] = values.Replace(string(text))
		}
	}
	return files, nil
}

func isFree(file string) bool {
	_, err := os.Lstat(file)
	return err != nil
}

func writeNew(location, text string) error {
	if err := os.MkdirAll(filepath.Dir(location), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(location, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// quoted makes a path one word for a shell.
func quoted(location string) string {
	if regexp.MustCompile(`^[\w./][\w./-]*$`).MatchString(location) {
		return location
	}
	if location[0] == '-' {
		location = "./" + location
	}
	return "'" + strings.ReplaceAll(location, "'", `'\''`) + "'"
}
