package async

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/wire"
)

// maxKeptReply is how much of a reply can be looked up.
const maxKeptReply = 64 << 10

// Progress is the outcome of one round of a call, so far.
type Progress struct {
	wire.Invocation
	Round uint64 `json:"round,omitempty"`

	// revision is the sequence number of the stored outcome that this follows, or zero.
	revision uint64
}

// NewProgress is that of a call which has just been queued.
func NewProgress(call *Call) *Progress {
	return &Progress{Round: call.Round, Invocation: wire.Invocation{
		ID: call.ID, Namespace: call.Namespace, Function: call.Function.Name, State: wire.CallQueued, AcceptedAt: call.AcceptedAt,
	}}
}

// Observe takes in an attempt that the function has ended.
func (p *Progress) Observe(outcome delivery.Outcome) {
	p.Attempts, p.Error, p.Reply = outcome.Failures, "", nil
	if outcome.Verdict == delivery.Succeeded {
		p.Attempts++
	}
	if outcome.Err != nil {
		p.Error = fmt.Sprintf("%.1000s", outcome.Err)
	}
	if outcome.Status != 0 {
		p.Reply = ReplyOf(outcome, maxKeptReply)
	}
}

// ReplyOf keeps at most limit bytes of a reply's body.
func ReplyOf(outcome delivery.Outcome, limit int) *wire.Reply {
	content := wire.NewContent(fmt.Sprintf("%.200s", outcome.Header.Get("Content-Type")), outcome.Body, limit)
	content.Truncated = content.Truncated || outcome.Truncated
	return &wire.Reply{Status: outcome.Status, Content: content}
}

// Note stores progress, unless the call has come further in other hands.
func (q *Queue) Note(ctx context.Context, p *Progress) error {
	room, err := q.partSize(ctx)
	if err != nil {
		return err
	}
	p.UpdatedAt = time.Now().UTC()
	head, body := *p, []byte(nil)
	if p.Reply != nil {
		body = p.Reply.Bytes()
		head.Reply = &wire.Reply{Status: p.Reply.Status, Content: wire.Content{Type: p.Reply.Type, Truncated: p.Reply.Truncated || len(body) > room}}
	}
	data, err := encode(head, body[:min(len(body), room)])
	if err != nil {
		return err
	}
	for {
		receipt, err := q.Broker.Store(ctx, q.outcomeStream(p.Namespace), &nats.Msg{
			Subject: outcomeSubject(p.Namespace, p.ID), Data: data,
			Header: nats.Header{jetstream.ExpectedLastSubjSeqHeader: {strconv.FormatUint(p.revision, 10)}},
		})
		if err == nil {
			p.revision = receipt.Sequence
			return nil
		}
		stored, readErr := q.progress(ctx, p.Namespace, p.ID)
		switch {
		case readErr != nil, stored.revision == p.revision: // Not a conflict.
			return err
		case stored.revision != 0 && !p.follows(&stored):
			return nil
		}
		p.revision = stored.revision
	}
}

func (p *Progress) follows(stored *Progress) bool {
	return p.Round > stored.Round || p.Round == stored.Round && p.State != wire.CallQueued && !stored.State.Final()
}

// progress returns the zero value if none is stored.
func (q *Queue) progress(ctx context.Context, namespace, id string) (p Progress, err error) {
	stream, err := q.Broker.Existing(ctx, outcomeStreams+namespace)
	if err != nil {
		return p, err
	}
	message, err := q.last(ctx, stream, outcomeSubject(namespace, id))
	if message == nil {
		return p, err
	}
	body, err := decode(message.Data, &p)
	if p.revision = message.Sequence; p.Reply != nil {
		content := wire.NewContent(p.Reply.Type, body, len(body))
		p.Reply.Text, p.Reply.Binary = content.Text, content.Binary
	}
	return p, err
}

// LookUp says what has become of a call. Its dead letter can say so after its outcome is forgotten.
func (q *Queue) LookUp(ctx context.Context, namespace, id string) (wire.Invocation, error) {
	if p, err := q.progress(ctx, namespace, id); err != nil || p.revision != 0 {
		return p.Invocation, err
	}
	letter, err := q.findLetter(ctx, namespace, id)
	if apierrors.IsNotFound(err) {
		err = httpapi.NotFoundf("namespace %q has no outcome of a call %.80q; check the id and the namespace: outcomes are kept for %.0f hours, or until newer ones need the room",
			namespace, id, outcomeLifetime.Hours())
	}
	if err != nil {
		return wire.Invocation{}, err
	}
	return *letter.Failure, nil
}
