package main

import (
	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/bundle"
)

func loggerFlags() []cli.Flag { return nil } // STUB

func nodeLogsFrom(*cli.Command) (bundle.NodeLogs, error) { return bundle.NodeLogs{}, nil } // STUB
