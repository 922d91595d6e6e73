package ownlog

import (
	"bytes"
	"io"
	"log/slog"
	"strings"

	"example.com/fission-bundle/internal/impatient"
)

// Echo returns where to print functions' lines, each after "[NAMESPACE/FUNCTION] " or "[INSTANCE] ".
// Beside a JSON log they are JSON too, since a container's two outputs are read as one.
func Echo(to io.Writer, format Format) io.Writer {
	if format == JSON {
		to = jsonEcho{slog.New(slog.NewJSONHandler(to, nil))}
	}
	return impatient.Writer(to)
}

type jsonEcho struct{ log *slog.Logger }

func (e jsonEcho) Write(text []byte) (int, error) {
	for line := range bytes.Lines(text) {
		whole := strings.TrimSuffix(string(line), "\n")
		prefix, message, _ := strings.Cut(whole, "] ")
		switch source, prefixed := strings.CutPrefix(prefix, "["); {
		case !prefixed: // The notice of dropped lines.
			e.log.Warn(whole)
		case strings.Contains(source, "/"):
			e.log.Info(message, "from", "function", "function", source)
		default:
			e.log.Info(message, "from", "function", "instance", source)
		}
	}
	return len(text), nil
}
