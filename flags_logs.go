package main

import (
	"cmp"
	"errors"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/bundle"
)

func logFlags() []cli.Flag {
	const logs = "Functions' logs (for the storage role)"
	return []cli.Flag{
		&cli.DurationFlag{Category: logs, Name: "log-retention", Usage: "how long a line is kept", DefaultText: "168h"},
		&cli.StringFlag{Category: logs, Name: "log-max-size", Usage: "`SIZE` of all lines, above which the function with most loses its oldest", DefaultText: "1Gi"},
		&cli.StringFlag{Category: logs, Name: "influxdb-url", Usage: "keep them in the InfluxDB 1.x at this `URL`, as INFLUXDB_USERNAME with INFLUXDB_PASSWORD",
			DefaultText: "INFLUXDB_URL, or else SQLite in the data directory"},
		&cli.StringFlag{Category: logs, Name: "influxdb-ca-file", Usage: "`FILE` with the authorities of its certificate", DefaultText: "the system's"},
	}
}

func logsFrom(command *cli.Command, getenv func(string) string) (logs bundle.Logs, err error) {
	if logs.Retention = command.Duration("log-retention"); command.IsSet("log-retention") && logs.Retention == 0 {
		logs.Retention = -1 // It is refused, where zero would mean the default.
	}
	if url := cmp.Or(command.String("influxdb-url"), getenv("INFLUXDB_URL")); url != "" {
		logs.InfluxDB = &bundle.InfluxDB{
			URL: url, Username: getenv("INFLUXDB_USERNAME"), Password: getenv("INFLUXDB_PASSWORD"), CAFile: command.String("influxdb-ca-file"),
		}
	} else if command.String("influxdb-ca-file") != "" {
		return logs, errors.New("--influxdb-ca-file is for InfluxDB; give --influxdb-url too, or set INFLUXDB_URL")
	}
	logs.MaxSize, err = sizeFrom(command, "log-max-size")
	return logs, err
}
