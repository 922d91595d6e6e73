package logs

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"regexp"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/internal/wire"
)

const timeLayout = "2006-01-02T15:04:05.000000Z"

// printer writes lines in one of the command's forms.
type printer struct {
	json, detail bool
	colours      *regexp.Regexp
}

func newPrinter() printer { return printer{colours: regexp.MustCompile("\x1b\\[[0-9;:]*m")} }

func printerOf(call *command.Call) (printer, error) {
	p, format := newPrinter(), call.Flags.String("output")
	if format != "" && format != "json" && format != "wide" {
		return p, command.Usagef("--output is %q; logs can be printed as json, or with --detail", format)
	}
	p.json, p.detail = format == "json", format == "wide" || call.Flags.Bool("detail")
	return p, nil
}

func (p printer) print(out io.Writer, lines []wire.LogLine) error {
	buffered := bufio.NewWriter(out)
	encoder := json.NewEncoder(buffered)
	encoder.SetEscapeHTML(false)
	for _, line := range lines {
		if !p.json {
			fmt.Fprintln(buffered, p.text(line))
		} else if err := encoder.Encode(line); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

func (p printer) text(line wire.LogLine) string {
	text := p.colours.ReplaceAllString(line.Message, "")
	if p.detail {
		text = fmt.Sprintf("%s %s %s %s %s", line.Time.UTC().Format(timeLayout), line.Instance, line.Stream, cmp.Or(line.RequestID, "-"), text)
	} else if line.Stream == wire.PlatformStream {
		text = "[fission] " + text
	}
	return output.Printable(text)
}
