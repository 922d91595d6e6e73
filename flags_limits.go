package main

import (
	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/bundle"
)

func limitFlags() []cli.Flag { return nil }

func limitsFrom(*cli.Command) (limits bundle.Limits, err error) { return limits, nil }
