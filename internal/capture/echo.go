package capture

import (
	"context"
	"io"
	"log/slog"

	"example.com/fission-bundle/internal/wire"
)

// echoWrite is about the most bytes in one write, so that a slow reader is not taken for one that is stuck.
const echoWrite = 16 << 10

// NewEcho returns a Shipper that prints whole lines, each after its function's name, or else its instance's.
func NewEcho(to io.Writer, log *slog.Logger) *Shipper {
	var text []byte
	echo := func(_ context.Context, lines []wire.LogLine) error {
		for i, line := range lines {
			if text = append(text, '['); line.Function == "" {
				text = append(text, line.Instance...)
			} else {
				text = append(append(append(text, line.Namespace...), '/'), line.Function...)
			}
			text = append(append(append(text, "] "...), line.Message...), '\n')
			if len(text) >= echoWrite || i == len(lines)-1 {
				_, _ = to.Write(text) // There is nowhere to report it.
				text = text[:0]
			}
		}
		return nil
	}
	return NewShipper(ShipperConfig{Append: echo, WhyDropped: "they were printed faster than this output was read", Log: log})
}
