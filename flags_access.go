package main

import (
	"errors"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/bundle"
)

func accessFlags() []cli.Flag {
	const access = "TLS and the router's login"
	file := func(name, usage string) cli.Flag {
		return &cli.StringFlag{Category: access, Name: name, Usage: usage, Validator: func(path string) error {
			if path == "" { // A script's unset variable must not turn a protection off.
				return errors.New("must name a file")
			}
			return nil
		}}
	}
	return []cli.Flag{
		file("apiserver-cert-file", "serve the REST API over TLS, with the certificate chain in `FILE`"),
		file("apiserver-key-file", "`FILE` with the key of that certificate"),
		file("apiserver-ca-file", "`FILE` with the authorities to trust at --apiserver-url, in place of the system's"),
		file("router-cert-file", "serve functions' routes over TLS, with the certificate chain in `FILE`"),
		file("router-key-file", "`FILE` with the key of that certificate"),
		file("router-login-file", "make routes need a token from /auth/login, for a USERNAME:PASSWORD line in `FILE`"),
		&cli.DurationFlag{Category: access, Name: "router-login-lifetime", Usage: "how long such a token lasts", DefaultText: "2m"},
	}
}

func accessFrom(command *cli.Command) bundle.Access {
	return bundle.Access{
		APIServerCertFile:   command.String("apiserver-cert-file"),
		APIServerKeyFile:    command.String("apiserver-key-file"),
		APIServerCAFile:     command.String("apiserver-ca-file"),
		RouterCertFile:      command.String("router-cert-file"),
		RouterKeyFile:       command.String("router-key-file"),
		RouterLoginFile:     command.String("router-login-file"),
		RouterLoginLifetime: command.Duration("router-login-lifetime"),
	}
}
