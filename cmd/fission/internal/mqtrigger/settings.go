package mqtrigger

import (
	"fmt"
	"slices"
	"strconv"

	"example.com/fission-bundle/cmd/fission/internal/setting"
	"example.com/fission-bundle/cmd/fission/internal/versions"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

const defaultType = "nats-jetstream"

func settings() setting.Table[trigger] {
	target := versions.TargetSettings(func(t trigger) *types.FunctionReference { return &t.Spec.FunctionReference })
	return slices.Concat(target, setting.Table[trigger]{
		setting.Text("topic", "the `TOPIC` to consume", func(t trigger, topic string) { t.Spec.Topic = topic }),
		setting.Text("resptopic", "the `TOPIC` for the function's replies", func(t trigger, topic string) { t.Spec.ResponseTopic = topic }),
		setting.Text("errortopic", "the `TOPIC` for messages that fail; with none, they become dead letters",
			func(t trigger, topic string) { t.Spec.ErrorTopic = topic }),
		setting.Count("maxretries", "how many `TIMES` to call again after the function fails", func(t trigger, n int) { t.Spec.MaxRetries = n }).Default("0"),
		setting.Text("contenttype c", "the content `TYPE` of a message that has none",
			func(t trigger, value string) { t.Spec.ContentType = value }).Default("application/json"),
		setting.Positive("concurrency", "the most `CALLS` at once from each mqt replica; 1 keeps messages in order",
			func(t trigger, n int) { t.Spec.Concurrency = n }).Default(strconv.Itoa(wire.DefaultConcurrency)),
		setting.Switch("from-beginning", "start with all that the topic holds, not at its end", func(t trigger, on bool) { t.Spec.FromBeginning = on }),
		setting.Text("mqtype", "the broker's `TYPE`: nats-jetstream, also called statestore, or nats-streaming",
			func(t trigger, value string) { t.Spec.MessageQueueType = value }).Default(defaultType),
		setting.Repeated("metadata", "locate a broker of your own, as `KEY=VALUE`; KEY- removes one",
			func(t trigger, pairs []string) error { return setting.MergePairs(&t.Spec.Metadata, pairs) }),
		setting.Text("secret", "the `SECRET` with the credentials for that broker", func(t trigger, name string) { t.Spec.Secret = name }),
		setting.Text("mqtkind", "Fission's `KIND`, fission or keda, which work alike here", func(t trigger, kind string) { t.Spec.Kind = kind }),
		kedaSetting("pollinginterval", func(t trigger) **int32 { return &t.Spec.PollingInterval }),
		kedaSetting("cooldownperiod", func(t trigger) **int32 { return &t.Spec.CooldownPeriod }),
		kedaSetting("minreplicacount", func(t trigger) **int32 { return &t.Spec.MinReplicaCount }),
		kedaSetting("maxreplicacount", func(t trigger) **int32 { return &t.Spec.MaxReplicaCount }),
	}, setting.Metadata[trigger]())
}

func kedaSetting(name string, field func(trigger) **int32) setting.Setting[trigger] {
	return setting.Parsed(name, "a `NUMBER` for KEDA, which is stored and has no effect", func(t trigger, value string) error {
		n, err := strconv.ParseInt(value, 10, 32)
		if err != nil || n < 0 {
			return fmt.Errorf("%q is not a whole number of 0 or more", value)
		}
		*field(t) = new(int32(n))
		return nil
	})
}
