package topic

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/urfave/cli/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/wire"
)

// longestPreview keeps a row short. The whole of a message is in -o wide and -o json.
const longestPreview = 200

func peekFlags() []cli.Flag {
	return []cli.Flag{
		topicFlag(),
		&cli.IntFlag{Name: "limit", Value: 10, Usage: "show at most this `NUMBER` of messages"},
		&cli.Uint64Flag{Name: "from", Usage: "show the messages from this sequence `NUMBER` on", DefaultText: "the latest"},
		typeFlag(),
		resource.OutputFlag(),
	}
}

func peek(ctx context.Context, call *command.Call) error {
	query := url.Values{"limit": {strconv.Itoa(call.Flags.Int("limit"))}}
	if call.Flags.IsSet("from") {
		query.Set("from", strconv.FormatUint(max(call.Flags.Uint64("from"), 1), 10))
	}
	messages := []wire.TopicMessage{}
	if err := ask(ctx, call, http.MethodGet, query, &messages); apierrors.IsNotFound(err) {
		call.Warnf("%v", err) // A script may well look for a reply before there is one.
	} else if err != nil {
		return err
	}
	whole := call.Flags.String("output") == "wide"
	columns := []output.Column[wire.TopicMessage]{
		output.Col("SEQUENCE", func(m wire.TopicMessage) any { return m.Sequence }),
		output.Col("TIME", func(m wire.TopicMessage) any { return m.Time.UTC().Format(time.RFC3339) }),
		output.Col("CONTENT_TYPE", func(m wire.TopicMessage) any { return output.OneLine(m.Header.Get("Content-Type")) }),
		output.Col("DATA", func(m wire.TopicMessage) any { return preview(m.Body, whole) }),
	}
	if slices.ContainsFunc(messages, func(m wire.TopicMessage) bool { return failure(m) != "" }) {
		columns = append(columns, output.Col("FAILURE", func(m wire.TopicMessage) any { return failure(m) }))
	}
	return resource.Show(call, messages, func() error { return output.Table(call.Out, columns, messages) })
}

func failure(message wire.TopicMessage) string {
	return output.OneLine(message.Header.Get(wire.HeaderFailedReason))
}

func preview(body []byte, whole bool) string {
	if !utf8.Valid(body) {
		return "(" + depot.FormatSize(int64(len(body))) + " of binary data)"
	}
	text := []rune(strings.TrimRight(string(body), "\r\n"))
	if len(text) > longestPreview && !whole {
		return output.OneLine(string(text[:longestPreview])) + "..."
	}
	return output.OneLine(string(text))
}
