// Package topics keeps the built-in topics, which are private to a namespace. Each is one stream.
package topics

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"example.com/fission-bundle/internal/broker"
	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/tracing"
	"example.com/fission-bundle/internal/wire"
)

const (
	// MaxMessage is the most bytes in the body of a message.
	MaxMessage = wire.MaxMessage
	// MaxTopics is the most in one namespace.
	MaxTopics = 100

	// duplicateWindow is how long a message's id is remembered.
	duplicateWindow = 2 * time.Minute
	// admissionLife is how long a topic that was seen to exist is taken to.
	admissionLife = time.Minute

	streamPrefix  = broker.StreamPrefix + "TOPIC_"
	subjectPrefix = broker.SubjectPrefix + "topic."
	namespaceKey  = "fission.io/namespace"
	topicKey      = "fission.io/topic"
)

var validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[\w.-]{1,249}$`) })

// Topics is the built-in topics of all namespaces.
type Topics struct {
	Broker *broker.Client
	// MaxSize is the most bytes that a topic holds.
	MaxSize int64
	// Namespaces, if there are any, are the only ones that get messages.
	Namespaces []string
	// Tracer, if set, makes a span of each request to publish.
	Tracer *tracing.Tracer

	admitted sync.Map // From a Name to when it was last found to be within MaxTopics.
}

// Name tells a topic from all others.
type Name struct {
	Namespace string `json:"namespace"`
	Topic     string `json:"topic"`
}

func (n Name) check() error {
	if !validName().MatchString(n.Topic) {
		return store.BadRequestf("topic %.80q is invalid: must be 1 to 249 letters, digits, dashes, dots and underscores", n.Topic)
	}
	if len(validation.IsDNS1123Label(n.Namespace)) > 0 {
		return store.BadRequestf("namespace %.80q is invalid: must be at most 63 lower-case letters, digits and dashes, with no dash at either end", n.Namespace)
	}
	return nil
}

// token stands for the topic in a directory's name, which is short and may ignore case, and in a
// subject, where dots divide. Its first part is only for people to read.
func (n Name) token() string {
	sum := sha256.Sum256([]byte(n.Topic))
	return fmt.Sprintf("%.40s_%x", strings.ReplaceAll(n.Topic, ".", "-"), sum[:12])
}

func (n Name) stream() string { return streamPrefix + n.Namespace + "_" + n.token() }

// subject keeps failed messages apart, so that the others can be trimmed without them.
func (n Name) subject(failed bool) string {
	if failed {
		return subjectPrefix + n.Namespace + "." + n.token() + ".failed"
	}
	return subjectPrefix + n.Namespace + "." + n.token() + ".sent"
}

// subjectsOf matches the subjects of a namespace, or with none, of all.
func subjectsOf(namespace string) jetstream.StreamListOpt {
	if namespace == "" {
		return jetstream.WithStreamListSubject(subjectPrefix + ">")
	}
	return jetstream.WithStreamListSubject(subjectPrefix + namespace + ".>")
}

func (t *Topics) config(name Name) jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name: name.stream(), Subjects: []string{name.subject(false), name.subject(true)},
		Storage: jetstream.FileStorage, Discard: jetstream.DiscardNew, MaxBytes: t.MaxSize, Duplicates: duplicateWindow,
		Metadata: map[string]string{namespaceKey: name.Namespace, topicKey: name.Topic},
	}
}

// Stream returns a topic's stream, which it creates if need be.
func (t *Topics) Stream(ctx context.Context, name Name) (jetstream.Stream, error) {
	if err := t.admit(ctx, name); err != nil {
		return nil, err
	}
	return t.Broker.Stream(ctx, t.config(name))
}

// admit refuses a topic that cannot be created.
func (t *Topics) admit(ctx context.Context, name Name) error {
	if at, known := t.admitted.Load(name); known && time.Since(at.(time.Time)) < admissionLife {
		return nil
	}
	if err := name.check(); err != nil {
		return err
	}
	if len(t.Namespaces) > 0 && !slices.Contains(t.Namespaces, name.Namespace) {
		return store.BadRequestf("namespace %q is not served, so nothing would handle its messages; use one that is (%s)", name.Namespace, strings.Join(t.Namespaces, ", "))
	}
	js, err := t.Broker.JetStream(ctx)
	if err != nil {
		return err
	}
	count, own, exists := 0, name.stream(), false
	streams := js.StreamNames(ctx, subjectsOf(name.Namespace))
	for stream := range streams.Name() {
		count++
		exists = exists || stream == own
	}
	if err := streams.Err(); err != nil {
		return t.Broker.Explain(err)
	}
	if !exists && count >= MaxTopics {
		return httpapi.TooManyf("topic %q cannot be created: namespace %q has %d topics, a fixed limit; see fission topic list, and remove one with fission topic delete",
			name.Topic, name.Namespace, MaxTopics)
	}
	t.admitted.Store(name, time.Now())
	return nil
}

// existing returns a topic's stream, or an error of the kind NotFound.
func (t *Topics) existing(ctx context.Context, name Name) (jetstream.Stream, error) {
	if err := name.check(); err != nil {
		return nil, err
	}
	stream, err := t.Broker.Existing(ctx, name.stream())
	if stream == nil && err == nil {
		err = httpapi.NotFoundf("topic %q does not exist in namespace %q; its first message or trigger creates it", name.Topic, name.Namespace)
	}
	return stream, err
}

func tooLargef(format string, args ...any) error {
	return store.Errorf(http.StatusRequestEntityTooLarge, metav1.StatusReasonRequestEntityTooLarge, format, args...)
}
