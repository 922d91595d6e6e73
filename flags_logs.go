package main

import (
	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/bundle"
)

func logFlags() []cli.Flag { return nil } // STUB

func logsFrom(*cli.Command, func(string) string) (bundle.Logs, error) { return bundle.Logs{}, nil } // STUB
