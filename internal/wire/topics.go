package wire

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"example.com/fission-bundle/types"
)

const (
	// TopicsPath lists a namespace's built-in topics.
	TopicsPath = "/v2/topics"
	// MaxMessage is the most bytes in the body of a message.
	MaxMessage = 1 << 20
	// MaxPeek is the most messages that are shown at once.
	MaxPeek = 1000
	// DefaultConcurrency is that of a trigger that sets none.
	DefaultConcurrency = 4
	// HeaderIdempotencyKey makes a publication that is repeated store nothing.
	HeaderIdempotencyKey = "Idempotency-Key"
)

// Headers of a call for a message.
const (
	HeaderTopic         = "X-Fission-Mqtrigger-Topic"
	HeaderResponseTopic = "X-Fission-Mqtrigger-Resptopic"
	HeaderErrorTopic    = "X-Fission-Mqtrigger-Errortopic"
	// HeaderSubject is sent for a stream of the user's own, whose topic may have wildcards.
	HeaderSubject = "X-Fission-Mqtrigger-Subject"
)

// Headers that a message gains on its way to an error topic.
const (
	HeaderFailedTopic    = "X-Fission-Mqtrigger-Failed-Topic"
	HeaderFailedDelivery = "X-Fission-Mqtrigger-Failed-Delivery-Id"
	HeaderFailedReason   = "X-Fission-Mqtrigger-Failed-Reason"
)

// TopicPath is the escaped path of one topic. The names . and .. would be cleaned out of it as they are.
func TopicPath(topic string) string {
	if topic == "." || topic == ".." {
		return TopicsPath + "/" + strings.Repeat("%2E", len(topic))
	}
	return TopicsPath + "/" + url.PathEscape(topic)
}

// Topic is the state of a built-in topic.
type Topic struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// Messages and Bytes count all that it holds, handled or not.
	Messages uint64 `json:"messages"`
	Bytes    uint64 `json:"bytes"`
	MaxBytes int64  `json:"maxBytes"`
	// Failed counts the messages that are here because their delivery failed elsewhere.
	Failed uint64 `json:"failed"`
	// Backlog has, for each trigger's name, how many messages it has yet to finish.
	Backlog map[string]uint64 `json:"backlog"`
}

// Depth is the backlog of the trigger that is furthest behind.
func (t *Topic) Depth() (depth uint64) {
	for _, backlog := range t.Backlog {
		depth = max(depth, backlog)
	}
	return depth
}

// TopicMessage is a message that a topic holds.
type TopicMessage struct {
	Sequence uint64      `json:"sequence"`
	Time     time.Time   `json:"time"`
	Header   http.Header `json:"header,omitempty"`
	Failed   bool        `json:"failed,omitempty"`
	Body     []byte      `json:"body"`
}

// Publication is the answer to a publisher.
type Publication struct {
	Topic    string `json:"topic"`
	Sequence uint64 `json:"sequence"`
	// Duplicate is set if the topic already had the message, by its idempotency key.
	Duplicate bool `json:"duplicate,omitempty"`
}

// TopicDeletion is the answer to the deletion of a topic.
type TopicDeletion struct {
	// Kept is set if the topic has triggers, so that only its messages are gone.
	Kept bool `json:"kept"`
}

// Broker is where a message queue trigger's topics are.
type Broker int

// The brokers.
const (
	BrokerUnsupported Broker = iota
	BrokerBuiltIn
	// BrokerJetStream is a stream of the user's own.
	BrokerJetStream
	BrokerStreaming
)

// BrokerOf reads a trigger's type and metadata.
func BrokerOf(spec *types.MessageQueueTriggerSpec) Broker {
	switch spec.MessageQueueType {
	case "", "nats-jetstream", "statestore":
		if spec.Metadata["natsServer"] != "" || spec.Metadata["stream"] != "" {
			return BrokerJetStream
		}
		return BrokerBuiltIn
	case "nats-streaming", "stan":
		return BrokerStreaming
	}
	return BrokerUnsupported
}

// Listens reports whether a trigger consumes a built-in topic of its namespace.
func Listens(trigger *types.MessageQueueTrigger, topic string) bool {
	return trigger.Spec.Topic == topic && BrokerOf(&trigger.Spec) == BrokerBuiltIn
}
