// Package mqtrigger is the "fission mqtrigger" commands.
package mqtrigger

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"
	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/versions"
	"example.com/fission-bundle/internal/versiontext"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

type trigger = *types.MessageQueueTrigger

// Commands returns the group.
func Commands() command.Command {
	return command.Command{
		Names:   "mqtrigger mqt messagequeue",
		Summary: "Manage message queue triggers: which topic's messages go to which function",
		Objects: resource.Names[trigger],
		Verbs: append([]command.Command{{
			Names:   "create add",
			Summary: "Call a function for each message on a topic",
			Examples: []string{
				"fission mqtrigger create --name orders --function ship --topic orders",
				"fission mqtrigger create --function resize --topic photos --resptopic thumbnails --errortopic broken --maxretries 3",
			},
			Flags: slices.Concat([]cli.Flag{command.Text("name", "the `NAME` of the trigger (default: a UUID)")}, settings().Flags(), resource.SpecFlags()),
			Run:   create,
		}, {
			Names:    "update",
			Summary:  "Change the named fields of a trigger",
			Examples: []string{"fission mqtrigger update --name orders --concurrency 16"},
			Flags: slices.Concat([]cli.Flag{resource.NameFlag[trigger]()}, settings().ForUpdate().Flags(), resource.SpecFlags(),
				[]cli.Flag{command.Switch("force f", "move the trigger from a topic even if it has messages to handle there")}),
			Run: update,
		}}, resource.PlainVerbs(view(), "fission mqtrigger", "orders")...),
	}
}

func create(ctx context.Context, call *command.Call) error {
	if call.Flags.String("function") == "" || call.Flags.String("topic") == "" {
		return command.Usagef("a message queue trigger needs --function and --topic")
	}
	created := &types.MessageQueueTrigger{ObjectMeta: call.Meta(cmp.Or(call.Name(), uuid.NewString()))}
	if err := settings().Apply(call, created); err != nil {
		return err
	}
	return resource.Write(ctx, call, func(changes *resource.Changes) error {
		if err := versions.CheckTarget(ctx, call, &created.Spec.FunctionReference); err != nil {
			return err
		}
		_, err := resource.Create(ctx, changes, created)
		return err
	})
}

func update(ctx context.Context, call *command.Call) error {
	table := settings().ForUpdate()
	if err := resource.RequireChange(call, table.Flags()); err != nil {
		return err
	}
	return resource.Write(ctx, call, func(changes *resource.Changes) error {
		_, err := resource.Update(ctx, changes, call.Name(), func(t trigger) error {
			if topic := call.Flags.String("topic"); call.Flags.IsSet("from-beginning") && (topic == "" || topic == t.Spec.Topic) {
				call.Warnf("the trigger keeps its place in topic %q; --from-beginning counts only when it gets another", t.Spec.Topic)
			}
			before := t.DeepCopy()
			if err := table.Apply(call, t); err != nil {
				return err
			}
			if err := versions.CheckTarget(ctx, call, &t.Spec.FunctionReference); err != nil || call.Flags.Bool("force") {
				return err
			}
			return guardBacklog(ctx, call, before, t)
		})
		return err
	})
}

func view() resource.View[trigger] {
	return resource.View[trigger]{
		Columns: append([]output.Column[trigger]{
			output.Col("FUNCTION_NAME", func(t trigger) any { return versiontext.Callee(&t.Spec.FunctionReference) }),
			output.Col("MESSAGE_QUEUE_TYPE", func(t trigger) any { return cmp.Or(t.Spec.MessageQueueType, defaultType) }),
			output.Col("TOPIC", func(t trigger) any { return t.Spec.Topic }),
			output.Col("RESPONSE_TOPIC", func(t trigger) any { return t.Spec.ResponseTopic }),
			output.Col("ERROR_TOPIC", func(t trigger) any { return t.Spec.ErrorTopic }),
			output.Col("MAX_RETRIES", func(t trigger) any { return t.Spec.MaxRetries }),
			output.Col("PUB_MSG_CONTENT_TYPE", func(t trigger) any { return t.Spec.ContentType }),
			resource.ReadyColumn[trigger](),
		}, resource.DeliveryColumns[trigger]()...),
		Wide: []output.Column[trigger]{
			output.Col("CONCURRENCY", func(t trigger) any { return cmp.Or(t.Spec.Concurrency, wire.DefaultConcurrency) }),
			output.Col("METADATA", func(t trigger) any { return output.Pairs(t.Spec.Metadata) }),
		},
	}
}
