package main

import (
	"errors"
	"time"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/bundle"
)

func limitFlags() []cli.Flag {
	const category = "Limits on callers"
	return []cli.Flag{
		&cli.StringFlag{Category: category, Name: "max-request-size", Usage: "largest `SIZE` of the body of a request to a route", DefaultText: "4Gi"},
		&cli.IntFlag{Category: category, Name: "max-connections", Usage: "most connections to each listener",
			DefaultText: "20000, or a third of the limit on open files if that is less", Validator: positive},
		&cli.DurationFlag{Category: category, Name: "client-timeout", DefaultText: "1m", Validator: someTime,
			Usage: "how long a caller may take over its headers, keep its body waiting, or leave its reply unread"},
	}
}

func someTime(d time.Duration) error {
	if d <= 0 {
		return errors.New("must be more than 0s")
	}
	return nil
}

func limitsFrom(command *cli.Command) (limits bundle.Limits, err error) {
	limits.MaxConnections, limits.ClientTimeout = command.Int("max-connections"), command.Duration("client-timeout")
	limits.MaxRequestSize, err = sizeFrom(command, "max-request-size")
	return limits, err
}
