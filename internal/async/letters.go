package async

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/wire"
)

// storedLetter is a dead letter, and where it is.
type storedLetter struct {
	record
	stream   jetstream.Stream
	sequence uint64
}

func readLetter(stream jetstream.Stream, message *jetstream.RawStreamMsg) (letter storedLetter, err error) {
	letter = storedLetter{stream: stream, sequence: message.Sequence}
	if letter.raw, err = decode(message.Data, &letter.record); err == nil && letter.Failure == nil {
		err = errMalformed
	}
	return letter, err
}

func (l *storedLetter) summary() wire.DeadLetter {
	return wire.DeadLetter{Invocation: *l.Failure, Origin: l.Origin, Topic: l.Topic}
}

func (q *Queue) findLetter(ctx context.Context, namespace, id string) (storedLetter, error) {
	stream, err := q.Broker.Existing(ctx, letterStreams+namespace)
	if err != nil {
		return storedLetter{}, err
	}
	message, err := q.last(ctx, stream, letterSubject(namespace, "*", key(id)))
	if message == nil {
		return storedLetter{}, cmp.Or(err, httpapi.NotFoundf("namespace %q has no dead letter %.200q; see: fission fn dlq list", namespace, id))
	}
	return readLetter(stream, message)
}

func (q *Queue) wholeLetter(ctx context.Context, namespace, id string) (storedLetter, error) {
	letter, err := q.findLetter(ctx, namespace, id)
	if err == nil {
		err = q.complete(ctx, letterStreams+namespace, &letter.record)
	}
	if errors.Is(err, errPartsGone) {
		err = httpapi.NotFoundf("dead letter %.200q was purged in part: %v; purge the rest", id, err)
	}
	return letter, err
}

// Letters lists the dead letters of a function, or with no name of all, that follow a position.
func (q *Queue) Letters(ctx context.Context, namespace, function string, after uint64, limit int) (wire.DeadLetters, error) {
	page := wire.DeadLetters{Items: []wire.DeadLetter{}}
	stream, err := q.Broker.Existing(ctx, letterStreams+namespace)
	for stream != nil && err == nil {
		message, err := stream.GetMsg(ctx, after+1, jetstream.WithGetMsgSubject(letterSubject(namespace, cmp.Or(function, "*"), "*")))
		switch {
		case errors.Is(err, jetstream.ErrMsgNotFound):
			return page, nil
		case err != nil:
			return page, q.Broker.Explain(err)
		case len(page.Items) == limit:
			page.Next = after
			return page, nil
		}
		letter, err := readLetter(stream, message)
		if err != nil {
			return page, fmt.Errorf("message %d of stream %s: %w", message.Sequence, letterStreams+namespace, err)
		}
		summary := letter.summary()
		if summary.Reply != nil {
			summary.Reply = &wire.Reply{Status: summary.Reply.Status}
		}
		page.Items, after = append(page.Items, summary), message.Sequence
	}
	return page, err
}

// Letter returns a dead letter with its request, less the credentials.
func (q *Queue) Letter(ctx context.Context, namespace, id string) (wire.DeadLetter, error) {
	letter, err := q.wholeLetter(ctx, namespace, id)
	if err != nil {
		return wire.DeadLetter{}, err
	}
	for _, name := range []string{"Authorization", "Proxy-Authorization", "Cookie", wire.HeaderCallerAuthorization} {
		if letter.Header[name] != nil {
			letter.Header.Set(name, "(hidden)")
		}
	}
	shown := letter.summary()
	shown.Request = letter.Describe(len(letter.Body))
	shown.Request.Header = letter.Header
	return shown, nil
}

// Describe gives a call's request with no headers, and at most limit bytes of its body.
func (c *Call) Describe(limit int) *wire.Request {
	return &wire.Request{
		Method: cmp.Or(c.Method, http.MethodPost), Target: cmp.Or(c.Target, "/"),
		Content: wire.NewContent(c.Header.Get("Content-Type"), c.Body, limit),
	}
}

// Redrive queues a dead letter's call again, with the same id and no attempts made, and then removes the letter.
func (q *Queue) Redrive(ctx context.Context, namespace, id string) error {
	letter, err := q.wholeLetter(ctx, namespace, id)
	if err != nil {
		return err
	}
	// The round tells this call from the earlier ones with its id, but not from a second redrive of this letter.
	call := letter.Call
	call.Round, call.AcceptedAt, call.Depth, call.Generation = letter.sequence, time.Now().UTC(), 0, 0
	if err := q.admit(ctx, &call); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if err := q.push(ctx, &call); err != nil {
		return err
	}
	return cmp.Or(q.Note(ctx, NewProgress(&call)), q.removeLetter(ctx, &letter))
}

// removeLetter goes by position, so it spares a newer letter with the same id.
func (q *Queue) removeLetter(ctx context.Context, letter *storedLetter) error {
	return q.remove(ctx, letter.stream, append([]uint64{letter.sequence}, letter.Parts...)...)
}

// Purge removes a dead letter.
func (q *Queue) Purge(ctx context.Context, namespace, id string) error {
	letter, err := q.findLetter(ctx, namespace, id)
	if err != nil {
		return err
	}
	return q.removeLetter(context.WithoutCancel(ctx), &letter)
}

// PurgeAll removes the dead letters of a function, or with no name of all, and says how many there were.
func (q *Queue) PurgeAll(ctx context.Context, namespace, function string) (int, error) {
	stream, err := q.Broker.Existing(ctx, letterStreams+namespace)
	if stream == nil || err != nil {
		return 0, err
	}
	function = cmp.Or(function, "*")
	letters, err := q.count(ctx, stream, letterSubject(namespace, function, "*"))
	if err != nil {
		return 0, err
	}
	end := stream.CachedInfo().State.LastSeq + 1 // What comes after the count stays.
	if end == 1 {                                // JetStream would take that for no bound.
		return 0, nil
	}
	return letters, q.Broker.Explain(stream.Purge(ctx, jetstream.WithPurgeSubject(letterSubject(namespace, function, ">")), jetstream.WithPurgeSequence(end)))
}
