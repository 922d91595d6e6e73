package backups

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/server"
	"example.com/fission-bundle/internal/backup"
	"example.com/fission-bundle/internal/datadir"
)

// RestoreCommand returns fission restore.
func RestoreCommand() command.Command {
	return command.Command{
		Names:   "restore",
		Summary: "Make a data directory on this machine from a backup, for fission-bundle to start with",
		Examples: []string{
			"fission restore -f fission.tar.gz --data-dir restored",
			"fission restore -f fission.tar.gz --verify",
		},
		Flags: []cli.Flag{
			command.Required("file f", "the backup's `FILE`, or - for standard input"),
			command.Text("data-dir", "the `DIR` to make, which must be missing or empty (default: $FISSION_DATA_DIR, else fission-bundle's own default)"),
			command.Switch("verify", "only check that the backup is whole, and write nothing"),
		},
		Offline: true,
		Run:     restore,
	}
}

func restore(ctx context.Context, call *command.Call) error {
	verify := call.Flags.Bool("verify")
	dir := cmp.Or(datadir.Dir(call.Flags.String("data-dir")), server.DataDir(call.Getenv))
	switch {
	case call.Flags.IsSet("server") || call.Flags.IsSet("kube-context"):
		return command.Usagef("restore makes a data directory on this machine, and calls no server; for Kubernetes, docs/data.md has the steps")
	case call.Flags.IsSet("namespace"):
		return command.Usagef("a backup is restored whole; leave out --namespace")
	case verify && call.Flags.IsSet("data-dir"):
		return command.Usagef("--verify writes nothing; leave out --data-dir")
	case call.Flags.IsSet("data-dir") && call.Flags.String("data-dir") == "":
		return command.Usagef("--data-dir cannot be empty")
	}
	path, file := call.Flags.String("file"), os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return fmt.Errorf("--file: %w", err)
		}
		defer func() { _ = file.Close() }() // It was only read.
	}
	if !verify && dir == "" {
		return command.Usagef("there is no home directory to keep data in; give --data-dir")
	}

	var header backup.Header
	var err error
	outcome := "is whole"
	if from := (interruptible{ctx, file}); verify {
		header, err = backup.Verify(from)
	} else {
		header, err = backup.Restore(from, dir)
		outcome = "restored to " + string(dir)
	}
	if err != nil {
		return fmt.Errorf("cannot restore %s: %w", path, cmp.Or(ctx.Err(), err))
	}
	warnOfOmissions(call, header)
	_, err = fmt.Fprintf(call.Out, "backup of %s, by release %s, %s\n", header.Taken.Format(time.RFC3339), output.OneLine(header.Release), outcome)
	if !verify {
		call.Hintf("Start it with: fission-bundle --data-dir %s", dir)
	}
	return err
}

// interruptible ends with its context, so that a restore is undone.
type interruptible struct {
	ctx  context.Context
	from io.Reader
}

func (i interruptible) Read(into []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.from.Read(into)
}
