package main

import (
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/bundle"
	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/runner/process"
)

// absentRoles have flags, so that naming one gets an answer, but are not in this version.
func absentRoles() []string {
	return []string{"timer", "mqt", "kubewatcher", "buildermgr", "storage", "fetcher", "logger"}
}

func flags(getenv func(string) string) []cli.Flag {
	const (
		roles     = "Roles (none means all)"
		listeners = "Listeners (port 0 picks a free one)"
		apart     = "Roles in other processes"
		functions = "Functions"
	)
	positive := func(n int) error {
		if n < 1 {
			return errors.New("must be at least 1")
		}
		return nil
	}
	all := []cli.Flag{
		&cli.BoolFlag{Category: roles, Name: "apiserver", Usage: "serve the REST API, and own the store"},
		&cli.BoolFlag{Category: roles, Name: "router", Usage: "serve functions over HTTP"},
		&cli.BoolFlag{Category: roles, Name: "poolmgr", Usage: "run the instances of functions"},

		&cli.StringFlag{Name: "data-dir", Usage: "keep everything in `DIR`",
			Value: string(datadir.Default(getenv)), Sources: cli.EnvVars("FISSION_DATA_DIR")},
		&cli.DurationFlag{Name: "shutdown-timeout", Usage: "how long requests in flight get to finish", DefaultText: "30s"},

		&cli.StringFlag{Category: listeners, Name: "apiserver-addr", Usage: "`HOST:PORT` of the REST API", DefaultText: "127.0.0.1:8880"},
		&cli.StringFlag{Category: listeners, Name: "router-addr", Usage: "`HOST:PORT` of functions' routes", DefaultText: "127.0.0.1:8888"},
		&cli.StringFlag{Category: listeners, Name: "internal-addr", Usage: "`HOST:PORT` for probes and for other roles", DefaultText: "127.0.0.1:0"},
		&cli.StringSliceFlag{Category: listeners, Name: "trusted-proxies", Usage: "believe the X-Forwarded-* headers from these `ADDRESSES` or CIDR ranges"},

		&cli.StringFlag{Category: apart, Name: "apiserver-url", Usage: "`URL` of the apiserver"},
		&cli.StringFlag{Category: apart, Name: "poolmgr-url", Usage: "`URL` of the pool manager's internal listener"},
		&cli.StringFlag{Category: apart, Name: "router-url", Usage: "`URL` of a router's internal listener"},
		&cli.StringFlag{Category: apart, Name: "token-file", Usage: "`FILE` with the roles' credential: role-token in the apiserver's data directory"},

		&cli.StringFlag{Category: functions, Name: "node", Usage: "`PATH` of the Node.js interpreter", DefaultText: "node"},
		&cli.StringFlag{Category: functions, Name: "python", Usage: "`PATH` of the Python interpreter", DefaultText: "python3"},
		&cli.IntFlag{Category: functions, Name: "max-instances", Usage: "most instances at once, warm ones included",
			DefaultText: "one for each 64 MiB of memory, from 8 to 512", Validator: positive},
		&cli.IntFlag{Category: functions, Name: "queue-depth", Usage: "most requests that wait for one function", DefaultText: "1024", Validator: positive},

		&cli.BoolFlag{Hidden: true, Name: process.BinaryRuntimeFlag},
		&cli.BoolFlag{Hidden: true, Name: "in-cluster"},
		&cli.StringFlag{Hidden: true, Name: "kubeconfig"},
		&cli.StringFlag{Hidden: true, Name: "storage-url"},
	}
	for _, role := range absentRoles() {
		all = append(all, &cli.BoolFlag{Hidden: true, Name: role})
	}
	return all
}

func configFrom(command *cli.Command, log *slog.Logger) (bundle.Config, error) {
	config := bundle.Config{
		DataDir:         command.String("data-dir"),
		APIServerAddr:   command.String("apiserver-addr"),
		RouterAddr:      command.String("router-addr"),
		InternalAddr:    command.String("internal-addr"),
		APIServerURL:    command.String("apiserver-url"),
		PoolManagerURL:  command.String("poolmgr-url"),
		RouterURL:       command.String("router-url"),
		TokenFile:       command.String("token-file"),
		Node:            command.String("node"),
		Python:          command.String("python"),
		MaxInstances:    command.Int("max-instances"),
		QueueDepth:      command.Int("queue-depth"),
		ShutdownTimeout: command.Duration("shutdown-timeout"),
		Log:             log,
	}
	if command.Args().Present() {
		return config, fmt.Errorf("unexpected argument %q; functions are managed with the fission command, and roles are flags", command.Args().First())
	}
	if unusable := []string{"in-cluster", "kubeconfig", "storage-url"}; slices.ContainsFunc(unusable, command.IsSet) {
		return config, fmt.Errorf("--%s is not supported by this version, which runs on one machine", unusable[slices.IndexFunc(unusable, command.IsSet)])
	}
	for _, role := range []bundle.Role{bundle.APIServer, bundle.Router, bundle.PoolManager} {
		if command.Bool(string(role)) {
			config.Roles = append(config.Roles, role)
		}
	}
	for _, role := range absentRoles() {
		if command.Bool(role) && config.Roles == nil {
			return config, fmt.Errorf("--%s is not supported by this version; its roles are --apiserver, --router and --poolmgr", role)
		} else if command.Bool(role) {
			log.Warn("this version does not have a role that was named; running the others", "role", role)
		}
	}
	for _, text := range command.StringSlice("trusted-proxies") {
		proxies, err := parseRange(text)
		if err != nil {
			return config, fmt.Errorf("--trusted-proxies: %q is not an address or a range, such as 10.0.0.7 or 10.0.0.0/8", text)
		}
		config.TrustedProxies = append(config.TrustedProxies, proxies)
	}
	return config, nil
}

func parseRange(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.Prefix(address.BitLen())
	}
	return netip.ParsePrefix(text)
}
