package main

import (
	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/bundle"
)

func natsFlags() []cli.Flag { return nil } // STUB

// natsFrom returns nil if the flags name no server.
func natsFrom(*cli.Command) (*bundle.NATS, error) { return nil, nil } // STUB
