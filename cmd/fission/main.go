// Fission is the command-line client of fission-bundle.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
	_ "time/tzdata" // Schedules name time zones, and a host may have none installed.

	"golang.org/x/term"

	"example.com/fission-bundle/cmd/fission/internal/app"
	"example.com/fission-bundle/cmd/fission/internal/command"
)

func main() {
	// The first signal lets a command undo its half-made changes. The second ends it at once.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	os.Exit(app.Run(ctx, os.Args[1:], command.Host{
		Out:      os.Stdout,
		Err:      os.Stderr,
		Terminal: term.IsTerminal(int(os.Stderr.Fd())),
		Getenv:   os.Getenv,
		Environ:  os.Environ,
		Patience: 2 * time.Second,
	}))
}
