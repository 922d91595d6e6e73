package async

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/fission-bundle/internal/broker"
	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/wire"
)

const (
	// maxLetterReply is how much of the last reply a dead letter keeps.
	maxLetterReply = 4 << 10
	// recountInterval spaces the counts of a function's letters while it has too many, since a count is slow.
	recountInterval = 2 * time.Second
	letterRemedy    = "make room with: fission fn dlq redrive, or purge"
)

// Letter is a trigger's call that has been given up.
type Letter struct {
	// Call has the letter's id and origin.
	Call delivery.Call
	// ReplyTopic, if set, is the built-in topic that gets the reply of a redrive that succeeds.
	ReplyTopic string
	Outcome    delivery.Outcome
}

// Bury returns once a dead letter, of any size, is on disk. Burying one id twice keeps one letter.
// If it fails, as when there is no room, the caller must hold on to the work.
func (q *Queue) Bury(ctx context.Context, letter Letter) error {
	made := letter.Call
	call := Call{
		ID: made.ID, Namespace: made.Namespace, Function: made.Function, Origin: made.Origin, ReplyTopic: letter.ReplyTopic,
		Method: made.Method, Target: made.Target, Header: made.Header, Body: made.Body,
	}
	progress := NewProgress(&call)
	progress.Observe(letter.Outcome)
	progress.Reason = wire.ReasonAttemptsExhausted
	return q.BuryCall(ctx, call, progress.Invocation)
}

// BuryCall is Bury for a call that was queued, or was to be.
func (q *Queue) BuryCall(ctx context.Context, call Call, failure wire.Invocation) error {
	if err := checkNames(call.Namespace, call.Function.Name); err != nil {
		return err
	}
	failure.State, failure.UpdatedAt, failure.NextAttemptAt = wire.CallFailed, time.Now().UTC(), time.Time{}
	if reply := failure.Reply; reply != nil {
		failure.Reply = &wire.Reply{Status: reply.Status, Content: wire.NewContent(reply.Type, reply.Bytes(), maxLetterReply)}
		failure.Reply.Truncated = failure.Reply.Truncated || reply.Truncated
	}
	config, subject := q.letterStream(call.Namespace), letterSubject(call.Namespace, call.Function.Name, key(call.ID))
	stream, err := q.Broker.Stream(ctx, config)
	if err != nil {
		return err
	}
	earlier, err := q.last(ctx, stream, subject)
	if err == nil && earlier == nil {
		err = q.admitLetter(ctx, stream, &call)
	}
	if err == nil { // With no id: JetStream would take a letter that follows a redrive for a duplicate.
		err = q.put(ctx, config, subject, "", record{Call: call, Failure: &failure})
	}
	if errors.Is(err, broker.ErrFull) {
		return httpapi.TooManyf("the dead letters of namespace %q have reached %s, the limit of --max-queue-size, or %d letters; %s",
			call.Namespace, q.maxSizeText(), maxLetters, letterRemedy)
	}
	if err == nil && earlier != nil {
		var replaced record
		if _, err := decode(earlier.Data, &replaced); err == nil {
			q.discardParts(ctx, config.Name, replaced.Parts)
		}
	}
	return err
}

// admitLetter keeps room for the functions that have few letters.
func (q *Queue) admitLetter(ctx context.Context, stream jetstream.Stream, call *Call) error {
	if state := stream.CachedInfo().State; state.Bytes <= uint64(q.maxSize())/2 && state.Msgs <= maxLetters/2 {
		return nil
	}
	subjects := letterSubject(call.Namespace, call.Function.Name, "*")
	if refused, found := q.overShare.Load(subjects); !found || time.Since(refused.(time.Time)) > recountInterval {
		letters, err := q.count(ctx, stream, subjects)
		if err != nil || letters < maxLetters/shares && !q.exceedsShare(letters, call) {
			q.overShare.Delete(subjects)
			return err
		}
		q.overShare.Store(subjects, time.Now())
	}
	return httpapi.TooManyf("the dead letters of namespace %q take over half of their room (%s, by --max-queue-size, or %d letters), and the rest is kept for functions with fewer than %q; %s",
		call.Namespace, q.maxSizeText(), maxLetters, call.Function.Name, letterRemedy)
}
