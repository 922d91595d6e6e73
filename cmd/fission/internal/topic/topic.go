// Package topic is the "fission topic" commands.
package topic

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/urfave/cli/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// Commands returns the group.
func Commands() command.Command {
	return command.Command{
		Names:   "topic topics",
		Summary: "Publish to the built-in topics, and look into them",
		Verbs: []command.Command{{
			Names:   "publish",
			Summary: "Publish a message, and return once it is on disk",
			Examples: []string{
				`fission topic publish --topic orders --data '{"id": 7}'`,
				"fission topic publish --topic photos --file cat.png --content-type image/png",
			},
			Flags: publishFlags(),
			Run:   publish,
		}, {
			Names:    "peek",
			Summary:  "Show a topic's latest messages, without consuming them",
			Examples: []string{"fission topic peek --topic orders", "fission topic peek --topic broken --from 1 --limit 100 -o json"},
			Flags:    peekFlags(),
			Run:      peek,
		}, {
			Names:    "list",
			Summary:  "List topics, with how many messages wait in each",
			Examples: []string{"fission topic list"},
			Flags:    resource.ListFlags(),
			Run:      list,
		}, {
			Names:    "delete",
			Summary:  "Delete a topic; one that has triggers is only emptied",
			Examples: []string{"fission topic delete --topic orders"},
			Flags: []cli.Flag{
				topicFlag(), command.Switch("force f", "lose the messages that have failed, or that a trigger has yet to handle"), resource.IgnoreNotFoundFlag(),
			},
			Run: remove,
		}},
	}
}

func topicFlag() cli.Flag { return command.Required("topic", "the name of the `TOPIC`") }

// typeFlag is Fission's, which can only confirm what is meant.
func typeFlag() cli.Flag {
	flag := command.Text("mqtype", "the broker's `TYPE`, which must be the built-in one: nats-jetstream or statestore")
	flag.Action = func(_ context.Context, _ *cli.Command, value string) error {
		if wire.BrokerOf(&types.MessageQueueTriggerSpec{MessageQueueType: value}) != wire.BrokerBuiltIn {
			return command.Usagef("--mqtype: these commands reach only the built-in topics, nats-jetstream or statestore; for %q, use that broker's own client", value)
		}
		return nil
	}
	return flag
}

// ask makes a call about the topic that --topic names.
func ask(ctx context.Context, call *command.Call, method string, query url.Values, result any) error {
	query.Set("namespace", call.Namespace)
	_, err := call.Platform.Do(ctx, rest.Request{Method: method, Path: wire.TopicPath(call.Flags.String("topic")), Query: query}, result)
	return err
}

func list(ctx context.Context, call *command.Call) error {
	query := url.Values{}
	if !call.Flags.Bool("all-namespaces") {
		query.Set("namespace", call.Namespace)
	}
	var topics []wire.Topic
	if _, err := call.Platform.Do(ctx, rest.Request{Method: http.MethodGet, Path: wire.TopicsPath, Query: query}, &topics); err != nil {
		return err
	}
	columns := []output.Column[wire.Topic]{
		output.Col("NAME", func(t wire.Topic) any { return t.Name }),
		output.Col("DEPTH", func(t wire.Topic) any { return t.Depth() }),
		output.Col("MESSAGES", func(t wire.Topic) any { return t.Messages }),
		output.Col("FAILED", func(t wire.Topic) any { return t.Failed }),
		output.Col("SIZE", func(t wire.Topic) any { return depot.FormatSize(int64(t.Bytes)) }),
		output.Col("TRIGGERS", func(t wire.Topic) any { return backlogs(t) }),
		output.Col("NAMESPACE", func(t wire.Topic) any { return t.Namespace }),
	}
	if call.Flags.String("output") == "wide" {
		columns = append(columns, output.Col("MAX_SIZE", func(t wire.Topic) any { return depot.FormatSize(t.MaxBytes) }))
	}
	return resource.Show(call, topics, func() error { return output.Table(call.Out, columns, topics) })
}

func backlogs(topic wire.Topic) string {
	texts := map[string]string{}
	for trigger, backlog := range topic.Backlog {
		texts[trigger] = strconv.FormatUint(backlog, 10)
	}
	return output.Pairs(texts)
}

func remove(ctx context.Context, call *command.Call) error {
	if !call.Flags.Bool("force") {
		// The broker does not know what these have yet to handle.
		unbound, err := resource.Select(ctx, call, func(trigger *types.MessageQueueTrigger) bool {
			return wire.Listens(trigger, call.Flags.String("topic")) && !bound(trigger)
		})
		if err != nil {
			return err
		}
		if len(unbound) > 0 {
			return fmt.Errorf("the topic may hold messages for %s, which the mqt role has not bound to it; to lose them, pass --force", resource.Mention(unbound))
		}
	}
	var deletion wire.TopicDeletion
	switch err := ask(ctx, call, http.MethodDelete, url.Values{"force": {strconv.FormatBool(call.Flags.Bool("force"))}}, &deletion); {
	case apierrors.IsNotFound(err) && call.Flags.Bool("ignorenotfound"):
	case err != nil:
		return err
	case deletion.Kept:
		fmt.Fprintf(call.Out, "topic '%s' emptied; it stays for its triggers\n", call.Flags.String("topic"))
	default:
		fmt.Fprintf(call.Out, "topic '%s' deleted\n", call.Flags.String("topic"))
	}
	return nil
}

func bound(trigger *types.MessageQueueTrigger) bool {
	return trigger.Status.ObservedGeneration == trigger.Generation && meta.IsStatusConditionTrue(trigger.Status.Conditions, types.ConditionBindingReady)
}
