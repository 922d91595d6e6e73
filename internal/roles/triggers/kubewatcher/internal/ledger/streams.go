package ledger

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/broker"
)

const (
	streamPrefix  = broker.StreamPrefix + "WATCH_"
	subjectPrefix = broker.SubjectPrefix + "watch."

	namespaceKey = "fission.io/namespace"
	nameKey      = "fission.io/trigger"
)

// Owner is the trigger that a ledger belongs to.
type Owner struct {
	Namespace, Name string
	UID             k8stypes.UID
}

func (o Owner) subject(rest string) string { return subjectPrefix + string(o.UID) + "." + rest }

// stream has no bound of its own, since a full one could not even note a deletion. The number of
// objects and the size of an entry bound it.
func (o Owner) stream() jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name: streamPrefix + string(o.UID), Subjects: []string{o.subject(">")},
		Storage: jetstream.FileStorage, Discard: jetstream.DiscardNew, MaxMsgsPerSubject: 1, Duplicates: 30 * time.Second,
		Metadata: map[string]string{namespaceKey: o.Namespace, nameKey: o.Name},
	}
}

// Owners lists those that have a ledger in this release's format.
func Owners(ctx context.Context, b *broker.Client) (owners []Owner, err error) {
	js, err := b.JetStream(ctx)
	if err != nil {
		return nil, err
	}
	streams := js.ListStreams(ctx, jetstream.WithStreamListSubject(subjectPrefix+">"))
	for stream := range streams.Info() {
		if uid, ours := strings.CutPrefix(stream.Config.Name, streamPrefix); ours && b.CheckFormat(stream) == nil {
			owners = append(owners, Owner{stream.Config.Metadata[namespaceKey], stream.Config.Metadata[nameKey], k8stypes.UID(uid)})
		}
	}
	return owners, b.Explain(streams.Err())
}

// Remove deletes a ledger, if there is one.
func Remove(ctx context.Context, b *broker.Client, owner Owner) error {
	js, err := b.JetStream(ctx)
	if err != nil {
		return err
	}
	if err := js.DeleteStream(ctx, owner.stream().Name); !errors.Is(err, jetstream.ErrStreamNotFound) {
		return b.Explain(err)
	}
	return nil
}
