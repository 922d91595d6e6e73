package main

import (
	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/bundle"
)

func logFlags() []cli.Flag {
	const logs = "Functions' logs (for the storage role)"
	return []cli.Flag{
		&cli.DurationFlag{Category: logs, Name: "log-retention", Usage: "how long a line is kept", DefaultText: "168h"},
		&cli.StringFlag{Category: logs, Name: "log-max-size", Usage: "`SIZE` of all lines, above which the function with most loses its oldest", DefaultText: "1Gi"},
	}
}

func logsFrom(command *cli.Command, _ func(string) string) (logs bundle.Logs, err error) {
	if logs.Retention = command.Duration("log-retention"); command.IsSet("log-retention") && logs.Retention == 0 {
		logs.Retention = -1 // It is refused, where zero would mean the default.
	}
	logs.MaxSize, err = sizeFrom(command, "log-max-size")
	return logs, err
}
