// Package backups has the commands backup and restore.
package backups

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v3"
	"golang.org/x/term"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/internal/backup"
	"example.com/fission-bundle/internal/depot"
)

// BackupCommand returns fission backup.
func BackupCommand() command.Command {
	return command.Command{
		Names:    "backup",
		Summary:  "Save all that a running standalone platform stores, secrets and tokens included, in one file",
		Examples: []string{"fission backup -o fission.tar.gz"},
		Flags:    []cli.Flag{command.Required("output o", "the `FILE` to write, or - for standard output")},
		Run:      take,
	}
}

func take(ctx context.Context, call *command.Call) error {
	download := func(to io.Writer) error {
		header, err := backup.Download(ctx, call.Platform, to)
		if err == nil {
			warnOfOmissions(call, header)
		}
		return err
	}
	path := call.Flags.String("output")
	if path == "-" {
		if out, ok := call.Out.(*os.File); ok && term.IsTerminal(int(out.Fd())) {
			return command.Usagef("a backup is not text; redirect standard output, or give --output a file")
		}
		return download(call.Out)
	}
	size, err := replace(path, download)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write %s: %w", path, failure.Err)
	} else if err != nil {
		return err
	}
	_, err = fmt.Fprintf(call.Out, "backup '%s' written (%s)\n", path, depot.FormatSize(size))
	return err
}

func warnOfOmissions(call *command.Call, header backup.Header) {
	for _, omitted := range header.Omitted {
		call.Warnf("the backup does not have %s", output.OneLine(omitted))
	}
}

// replace writes a private file, which takes the place of an earlier one only when it is whole and on disk.
func replace(path string, fill func(io.Writer) error) (size int64, err error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return 0, command.Usagef("--output: %s is not a regular file; name one, or give - for standard output", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".fission-backup-")
	if err != nil {
		return 0, err
	}
	defer func() { _, _ = draft.Close(), os.Remove(draft.Name()) }() // After the rename there is nothing to remove.
	if err := fill(draft); err != nil {
		return 0, err
	}
	size, err = draft.Seek(0, io.SeekCurrent)
	if err := errors.Join(err, draft.Sync()); err != nil {
		return 0, err
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return 0, err
	}
	if dir, err := os.Open(filepath.Dir(path)); err == nil { // A drop box cannot be read, and so not synced.
		return size, errors.Join(dir.Sync(), dir.Close())
	}
	return size, nil
}
