package main

import "github.com/urfave/cli/v3"

func telemetryFlags() []cli.Flag { return nil } // STUB
