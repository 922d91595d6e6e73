package main

import (
	"cmp"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
	"golang.org/x/term"
	"google.golang.org/grpc/grpclog"
	"k8s.io/klog/v2"

	"example.com/fission-bundle/bundle"
	"example.com/fission-bundle/internal/ownlog"
)

const logFormatVariable = "FISSION_LOG_FORMAT"

func telemetryFlags() []cli.Flag {
	const category = "The platform's own log (for traces, set OTEL_EXPORTER_OTLP_ENDPOINT)"
	return []cli.Flag{
		&cli.StringFlag{Category: category, Name: "log-format", Usage: "`FORMAT` of its lines: text (key=value), json, or auto, which is text unless a terminal shows them",
			DefaultText: "auto", Sources: cli.EnvVars(logFormatVariable)},
		&cli.StringFlag{Category: category, Name: "log-level", Usage: "least `LEVEL` to show: debug, info, warn or error",
			DefaultText: "info", Sources: cli.EnvVars("FISSION_LOG_LEVEL")},
	}
}

func logLevelFrom(command *cli.Command) (slog.Level, error) {
	name := cmp.Or(command.String("log-level"), "info")
	level, known := map[string]slog.Level{"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError}[strings.ToLower(name)]
	if !known {
		return 0, fmt.Errorf("--log-level (or FISSION_LOG_LEVEL) is %q; it must be debug, info, warn or error", name)
	}
	return level, nil
}

func logFormatFrom(command *cli.Command, getenv func(string) string, to *os.File) (ownlog.Format, error) {
	switch format := cmp.Or(command.String("log-format"), "auto"); {
	case format == "json":
		return ownlog.JSON, nil
	case format == "text", format == "auto" && !term.IsTerminal(int(to.Fd())):
		return ownlog.Text, nil
	case format != "auto":
		return 0, fmt.Errorf("--log-format (or %s) is %q; it must be auto, text or json", logFormatVariable, format)
	case getenv("NO_COLOR") != "" || getenv("TERM") == "dumb":
		return ownlog.Terminal, nil
	}
	return ownlog.ColorTerminal, nil
}

// adoptLibraries has those that keep a log of their own write to ours.
func adoptLibraries(log *slog.Logger) {
	slog.SetLogLoggerLevel(slog.LevelWarn)
	slog.SetDefault(log) // And so package log, which net/http uses.
	klog.SetSlogLogger(log)
	// Only traces use gRPC, and their exporter says what matters. Errors go to the writer of warnings too.
	grpclog.SetLoggerV2(grpclog.NewLoggerV2(io.Discard, ownlog.Writer(log, slog.LevelDebug), io.Discard))
}

// reportFatal looks for the format by itself, since the error may be that the flags could not be read.
func reportFatal(err error, args []string, getenv func(string) string, to io.Writer) {
	format := getenv(logFormatVariable)
	for i, arg := range args {
		if name, value, joined := strings.Cut(arg, "="); name == "--log-format" || name == "-log-format" {
			if format = value; !joined && i+1 < len(args) {
				format = args[i+1]
			}
		}
	}
	if format == "json" {
		ownlog.New(to, ownlog.JSON, slog.LevelError).Error("cannot go on", "error", err)
	} else {
		fmt.Fprintln(to, "fission-bundle:", err)
	}
}

// serviceName is what traces call this process, unless OTEL_SERVICE_NAME says otherwise.
func serviceName(roles []bundle.Role) string {
	if len(roles) == 0 {
		return "fission-bundle"
	}
	name := "fission"
	for _, role := range roles {
		name += "-" + string(role)
	}
	return name
}

// makesSpans spares the processes that run beside each pod and on each node an exporter.
func makesSpans(roles []bundle.Role) bool {
	return !slices.Contains(roles, bundle.Fetcher) && !slices.Contains(roles, bundle.Logger)
}
