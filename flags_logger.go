package main

import (
	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/bundle"
)

func loggerFlags() []cli.Flag {
	const logger = "The logger (on Kubernetes, one for each node)"
	return []cli.Flag{
		&cli.BoolFlag{Category: logger, Name: string(bundle.Logger), Usage: "send what this node's function pods print to the storage role; runs only when named"},
		&cli.StringFlag{Category: logger, Name: "pod-log-dir", Usage: "`DIR` in which the kubelet keeps the logs of pods", DefaultText: "/var/log/pods"},
		&cli.BoolFlag{Category: logger, Name: "no-logger", Usage: "have the pool manager say in each function's log that the cluster has no logger"},
	}
}

func nodeLogsFrom(command *cli.Command) (bundle.NodeLogs, error) {
	return bundle.NodeLogs{Dir: command.String("pod-log-dir"), Uncollected: command.Bool("no-logger")}, nil
}
