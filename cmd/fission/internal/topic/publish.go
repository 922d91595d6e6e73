package topic

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"unicode"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

func publishFlags() []cli.Flag {
	contentType := command.Text("content-type", "the message's content `TYPE`; an empty one leaves it to each trigger")
	contentType.Value = "application/json"
	return []cli.Flag{
		topicFlag(),
		command.Text("data", "the message, as `TEXT`"),
		command.Text("file", "the `FILE` that holds the message; - is standard input"),
		contentType,
		command.Text("idempotency-key", "store nothing if the topic got a message with this `KEY` in the last two minutes"),
		typeFlag(),
	}
}

func publish(ctx context.Context, call *command.Call) error {
	body, err := content(call)
	if err != nil {
		return err
	}
	header := http.Header{}
	for name, flag := range map[string]string{"Content-Type": "content-type", wire.HeaderIdempotencyKey: "idempotency-key"} {
		value := call.Flags.String(flag)
		if strings.ContainsFunc(value, unicode.IsControl) {
			return command.Usagef("--%s: %q has a control character, which a header cannot hold", flag, value)
		}
		if value != "" {
			header.Set(name, value)
		}
	}
	topic := call.Flags.String("topic")
	receipt, err := call.Platform.Publish(ctx, call.Namespace, topic, header, body)
	if err != nil {
		return err
	}
	if receipt.Duplicate {
		fmt.Fprintf(call.Out, "already published to topic '%s' as message %d\n", topic, receipt.Sequence)
	} else {
		fmt.Fprintf(call.Out, "published to topic '%s' as message %d\n", topic, receipt.Sequence)
	}
	// The message is stored, so failing to read the triggers is no reason to fail.
	listeners, err := resource.Select(ctx, call, func(trigger *types.MessageQueueTrigger) bool { return wire.Listens(trigger, topic) })
	if err == nil && len(listeners) == 0 {
		call.Warnf("no trigger listens to topic %q in namespace %q; a new one gets this message only with --from-beginning", topic, call.Namespace)
	}
	return nil
}

func content(call *command.Call) ([]byte, error) {
	if call.Flags.IsSet("data") == call.Flags.IsSet("file") {
		return nil, command.Usagef("give the message with either --data or --file; --file - reads standard input")
	}
	if call.Flags.IsSet("data") {
		return []byte(call.Flags.String("data")), nil
	}
	var from io.Reader = os.Stdin
	if path := call.Flags.String("file"); path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }() // It was only read.
		from = file
	}
	body, err := io.ReadAll(io.LimitReader(from, wire.MaxMessage+1))
	if len(body) > wire.MaxMessage {
		return nil, fmt.Errorf("the message is larger than %s; store the data elsewhere, and publish its address", depot.FormatSize(wire.MaxMessage))
	}
	return body, err
}
