package main

import (
	"errors"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/bundle"
)

func natsFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Category: queuesCategory, Name: "nats-url", Usage: "keep them on your own NATS servers, at these `URLS`",
			DefaultText: "the storage role's broker", Sources: cli.EnvVars("FISSION_NATS_URL")},
		&cli.StringFlag{Category: queuesCategory, Name: "nats-creds-file", Usage: "`FILE` with a NATS user's JWT and seed, or an NKey seed"},
		&cli.StringFlag{Category: queuesCategory, Name: "nats-ca-file", Usage: "`FILE` with the authorities of those servers' certificates", DefaultText: "the system's"},
		&cli.StringFlag{Category: queuesCategory, Name: "nats-cert-file", Usage: "`FILE` with a client certificate for them"},
		&cli.StringFlag{Category: queuesCategory, Name: "nats-key-file", Usage: "`FILE` with its private key"},
	}
}

// natsFrom returns nil if the flags name no server.
func natsFrom(command *cli.Command) (*bundle.NATS, error) {
	server := bundle.NATS{
		URL: command.String("nats-url"), CredentialsFile: command.String("nats-creds-file"), CAFile: command.String("nats-ca-file"),
		CertFile: command.String("nats-cert-file"), KeyFile: command.String("nats-key-file"),
	}
	switch {
	case server == bundle.NATS{}:
		return nil, nil
	case server.URL == "":
		return nil, errors.New("the --nats-*-file flags are for a NATS server of your own; give --nats-url too, or set FISSION_NATS_URL")
	}
	return &server, nil
}
