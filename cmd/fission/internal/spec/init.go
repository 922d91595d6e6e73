package spec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/uuid"
	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/specdir"
)

const readme = `The YAML files here declare one deployment's environments, functions, routes and more.

  fission fn create --spec ...   add to them; so does every other create command
  fission spec validate          check them
  fission spec apply --dry-run   see what would change
  fission spec apply --wait      make the platform match them
  fission spec destroy           delete what they declare

Name and arrange the files as you like, and keep them in version control, apart from
those with secrets. The globs of an ArchiveUploadSpec start from the directory above.
`

const configComment = "# The uid marks the resources that this directory owns. Keep it, and give a copy of the directory another.\n"

func identityFlags() []cli.Flag {
	return []cli.Flag{
		command.Text("name", "the deployment's `NAME` (default: that of the current directory)"),
		command.Text("deployid id", "the deployment's `UID`, which marks what it owns (default: a UUID)"),
	}
}

func initialize(_ context.Context, call *command.Call) error {
	path := cmp.Or(call.Flags.String("specdir"), specdir.DefaultPath)
	if dir, err := specdir.Load(specdir.Options{Path: path}); err == nil && dir.Deployment.File != "" {
		return fmt.Errorf("%s is a spec directory already, by %s; name another with --specdir", path, dir.Deployment.File)
	}
	if err := writeIdentity(call, path); err != nil {
		return err
	}
	fmt.Fprintf(call.Out, "Created spec directory '%s'\n", path)
	call.Hintf("Add to it by giving --spec to a create command, and deploy it with 'fission spec apply'.")
	return nil
}

func writeIdentity(call *command.Call, path string) error {
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	deployment := specdir.Deployment{Name: cmp.Or(call.Name(), filepath.Base(here)), UID: cmp.Or(call.Flags.String("deployid"), uuid.NewString())}
	if err := writeNew(filepath.Join(path, specdir.ConfigFile), configComment+specdir.Render(specdir.FieldsOf(deployment)), 0o666); err != nil {
		return err
	}
	if err := writeNew(filepath.Join(path, "README"), readme, 0o666); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// writeNew replaces no file.
func writeNew(path, text string, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
