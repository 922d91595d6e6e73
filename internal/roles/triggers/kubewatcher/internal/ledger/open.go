package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/fission-bundle/internal/broker"
)

// Open reads a trigger's ledger, which it creates if need be.
func Open(ctx context.Context, b *broker.Client, owner Owner) (*Ledger, error) {
	stream, err := b.Stream(ctx, owner.stream())
	if err != nil {
		return nil, err
	}
	l := &Ledger{broker: b, owner: owner, stream: stream, last: stream.CachedInfo().State.LastSeq, known: map[string]Known{}}
	parts, err := l.replay(ctx)
	if err != nil {
		return nil, err
	}
	if l.pending != nil && parts > 0 {
		if l.pending.Object, err = l.assemble(ctx, parts); err != nil {
			return nil, err
		}
	}
	// What was read while another process wrote is no state that the ledger ever had.
	if now, err := stream.Info(ctx); err != nil {
		return nil, b.Explain(err)
	} else if now.State.LastSeq != l.last {
		return nil, errors.New("another process is serving this trigger; without a cluster, run only one --kubewatcher")
	}
	return l, nil
}

// replay reads the messages in order, and returns the number of parts of the last event.
func (l *Ledger) replay(ctx context.Context) (parts int, err error) {
	for next := uint64(1); next <= l.last; {
		message, err := l.stream.GetMsg(ctx, next, jetstream.WithGetMsgSubject(l.owner.subject(">")))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			break
		} else if err != nil {
			return 0, l.broker.Explain(err)
		}
		switch subject := strings.TrimPrefix(message.Subject, l.owner.subject("")); {
		case subject == cursorSubject:
			l.pending, l.cursor = nil, Cursor{}
			if err := l.decode(message, &l.cursor); err != nil {
				return 0, err
			}
		case strings.HasPrefix(subject, objectSubject):
			var stored entry
			if err := l.decode(message, &stored); err != nil {
				return 0, err
			}
			l.note(stored.Event, message.Sequence)
			parts = stored.Parts
		}
		next = message.Sequence + 1
	}
	return parts, nil
}

func (l *Ledger) assemble(ctx context.Context, parts int) (object []byte, err error) {
	for i := range parts {
		part, err := l.stream.GetLastMsgForSubject(ctx, l.owner.subject(partSubject+strconv.Itoa(i)))
		if err != nil {
			return nil, l.broker.Explain(err)
		}
		object = append(object, part.Data...)
	}
	return object, nil
}

func (l *Ledger) decode(message *jetstream.RawStreamMsg, into any) error {
	if err := json.Unmarshal(message.Data, into); err != nil {
		return fmt.Errorf("message %d of stream %s is damaged (%w); delete the trigger and create it again", message.Sequence, l.owner.stream().Name, err)
	}
	return nil
}
