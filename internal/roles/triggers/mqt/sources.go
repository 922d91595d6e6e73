package mqt

import (
	"fmt"
	"slices"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/roles/triggers/mqt/internal/connection"
	"example.com/fission-bundle/internal/roles/triggers/mqt/internal/source"
	"example.com/fission-bundle/internal/roles/triggers/mqt/internal/streaming"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// sources says how each broker is subscribed to.
func sources(config Config) map[wire.Broker]source.Open {
	return map[wire.Broker]source.Open{
		wire.BrokerBuiltIn:   openBuiltIn(config.Topics),
		wire.BrokerJetStream: connection.JetStream(config.Broker),
		wire.BrokerStreaming: streaming.Open,
	}
}

func unsupported(spec *types.MessageQueueTriggerSpec) *mirror.Problem {
	return &mirror.Problem{Reason: types.ReasonUnsupported, Message: fmt.Sprintf(
		"message queue type %.80q is not supported; use nats-jetstream, which is built in, or nats-streaming", spec.MessageQueueType)}
}

// metadataKeys are those that a broker's source reads.
func metadataKeys(broker wire.Broker) []string {
	switch broker {
	case wire.BrokerJetStream:
		return []string{"natsServer", "stream"}
	case wire.BrokerStreaming:
		return []string{"natsServer", "clusterId"}
	}
	return nil
}

func usesSecret(spec *types.MessageQueueTriggerSpec) bool {
	return spec.Secret != "" && spec.Metadata["natsServer"] != ""
}

// ignored leaves out KEDA's fields at the values that Fission's CLI gives every trigger.
func ignored(trigger *types.MessageQueueTrigger) mirror.Ignored {
	spec := &trigger.Spec
	broker := wire.BrokerOf(spec)
	if broker == wire.BrokerUnsupported {
		return nil // All of it is, as Ready says.
	}
	differs := func(field *int32, usual int32) bool { return field != nil && *field != usual }
	fields := mirror.Ignored{
		"pollingInterval": differs(spec.PollingInterval, 30),
		"cooldownPeriod":  differs(spec.CooldownPeriod, 300),
		"minReplicaCount": differs(spec.MinReplicaCount, 0),
		"maxReplicaCount": differs(spec.MaxReplicaCount, 100),
		"podspec":         spec.PodSpec != nil,
		"secret":          spec.Secret != "" && !usesSecret(spec),
	}
	for key := range spec.Metadata {
		fields[fmt.Sprintf("metadata[%.80s]", key)] = !slices.Contains(metadataKeys(broker), key)
	}
	return fields
}

// moved reports whether an update certainly leaves a trigger's consumer behind. Another natsServer
// may be another way to the same server, and in a user's stream a consumer follows its subject.
func moved(from, to *types.MessageQueueTriggerSpec) bool {
	broker := wire.BrokerOf(from)
	replaced := func(key string) bool {
		was, is := from.Metadata[key], to.Metadata[key]
		return was != "" && is != "" && was != is
	}
	switch wire.BrokerOf(to) {
	case wire.BrokerUnsupported: // A slip of the hand must not cost the backlog.
		return false
	case broker:
		if broker == wire.BrokerJetStream {
			return replaced("stream")
		}
		return from.Topic != to.Topic || broker == wire.BrokerStreaming && replaced("clusterId")
	}
	return true
}
