// Package ledger keeps, in the broker, what a watch trigger has reported and how far it has come.
//
// A ledger is a stream that holds the last message of each subject:
//
//	object.DIGEST  the latest event about an object, stored before it is delivered
//	cursor         the position, stored after; so an event that follows it is still to be delivered
//	part.N         the pieces of the latest object that was too large for its entry
//
// These are covered by the format version that package broker gives each stream.
package ledger

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"k8s.io/apimachinery/pkg/watch"

	"example.com/fission-bundle/internal/broker"
	"example.com/fission-bundle/internal/roles/triggers/kubewatcher/internal/source"
)

const (
	// maxKept is the size of the largest object that is remembered whole.
	maxKept = 32 << 10
	// partSize is well within the 1 MiB that a NATS server takes by default.
	partSize = 512 << 10

	cursorSubject = "cursor"
	objectSubject = "object."
	partSubject   = "part."
)

// Cursor is how far a watch has come.
type Cursor struct {
	// Resource and Selector are what was watched.
	Resource string `json:"resource"`
	Selector string `json:"selector,omitempty"`
	// Position is where the watch resumes. Without one, it must list and compare.
	Position string `json:"position,omitempty"`
}

// Event is a change to report.
type Event struct {
	ID   string          `json:"id"`
	Type watch.EventType `json:"type"`
	Kind string          `json:"kind"`
	// Identity and Version are those of a [source.Object].
	Identity string          `json:"identity"`
	Version  string          `json:"version"`
	Object   json.RawMessage `json:"object"`
	// Cursor is that of the watch after this event.
	Cursor Cursor `json:"cursor"`
}

// entry is an event as it is stored. If it has parts, its object is abridged.
type entry struct {
	Event
	Parts int `json:"parts,omitempty"`
}

// Known is an object that has been reported, or is about to be.
type Known struct {
	Resource, Version string
	sequence          uint64
}

// Ledger is for one goroutine. After an error, it must be opened again.
type Ledger struct {
	broker *broker.Client
	owner  Owner
	stream jetstream.Stream
	// last is the sequence number of the latest message.
	last    uint64
	cursor  Cursor
	known   map[string]Known // By identity.
	pending *Event
	// spent are the sequence numbers of deletions, which can go once they have been delivered.
	spent []uint64
}

// Cursor includes the pending event.
func (l *Ledger) Cursor() Cursor { return l.cursor }

// Pending returns the event that has begun and not finished, or nil.
func (l *Ledger) Pending() *Event { return l.pending }

// Len is the number of known objects.
func (l *Ledger) Len() int { return len(l.known) }

// Lookup returns what is known of an object.
func (l *Ledger) Lookup(identity string) (Known, bool) {
	known, found := l.known[identity]
	return known, found
}

// All yields the known objects by identity.
func (l *Ledger) All() iter.Seq2[string, Known] { return maps.All(l.known) }

// Begin makes an event the pending one. Whatever then becomes of the process or the object, the
// event will be delivered as it is, and the object's deletion after it.
func (l *Ledger) Begin(ctx context.Context, event Event) error {
	stored := entry{Event: event}
	if len(event.Object) > maxKept {
		for part := range slices.Chunk(event.Object, partSize) {
			if err := l.store(ctx, partSubject+strconv.Itoa(stored.Parts), part); err != nil {
				return err
			}
			stored.Parts++
		}
		stored.Object = source.Abridge(event.Object, maxKept)
	}
	if err := l.storeJSON(ctx, fmt.Sprintf("%s%x", objectSubject, sha256.Sum256([]byte(event.Identity))), stored); err != nil {
		return err
	}
	l.note(event, l.last)
	return nil
}

func (l *Ledger) note(event Event, sequence uint64) {
	l.pending, l.cursor = &event, event.Cursor
	if event.Type == watch.Deleted {
		delete(l.known, event.Identity)
		l.spent = append(l.spent, sequence)
	} else {
		l.known[event.Identity] = Known{event.Cursor.Resource, event.Version, sequence}
	}
}

// Finish records that the pending event needs no more delivery.
func (l *Ledger) Finish(ctx context.Context) error {
	if err := l.storeJSON(ctx, cursorSubject, l.cursor); err != nil {
		return err
	}
	for l.pending = nil; len(l.spent) > 0; l.spent = l.spent[1:] {
		if err := l.stream.DeleteMsg(ctx, l.spent[0]); err != nil {
			return l.broker.Explain(err)
		}
	}
	return nil
}

// Move stores the cursor, while no event is pending.
func (l *Ledger) Move(ctx context.Context, cursor Cursor) error {
	if cursor == l.cursor {
		return nil
	}
	l.cursor = cursor
	return l.storeJSON(ctx, cursorSubject, cursor)
}

// Recall returns the latest event about a known object. A large object is abridged in it.
func (l *Ledger) Recall(ctx context.Context, identity string) (Event, error) {
	message, err := l.stream.GetMsg(ctx, l.known[identity].sequence)
	if err != nil {
		return Event{}, l.broker.Explain(err)
	}
	var stored entry
	err = l.decode(message, &stored)
	return stored.Event, err
}

// Forget drops a known object with no event.
func (l *Ledger) Forget(ctx context.Context, identity string) error {
	sequence := l.known[identity].sequence
	delete(l.known, identity)
	return l.broker.Explain(l.stream.DeleteMsg(ctx, sequence))
}

func (l *Ledger) storeJSON(ctx context.Context, subject string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return l.store(ctx, subject, data)
}

// store fails if another process has written since, such as the successor of a leader that has not
// heard of its fall.
func (l *Ledger) store(ctx context.Context, subject string, data []byte) error {
	message := &nats.Msg{Subject: l.owner.subject(subject), Data: data, Header: nats.Header{}}
	message.Header.Set(jetstream.ExpectedLastSeqHeader, strconv.FormatUint(l.last, 10))
	receipt, err := l.broker.Store(ctx, l.owner.stream(), message)
	if err == nil {
		l.last = receipt.Sequence
	}
	return err
}
