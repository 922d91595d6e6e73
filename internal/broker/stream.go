package broker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/fission-bundle/internal/httpapi"
)

const (
	// StreamPrefix begins the name of each of the platform's streams.
	StreamPrefix = "FISSION_"
	// SubjectPrefix begins each of its subjects.
	SubjectPrefix = "fission."

	// format is the version of those names, and of what the streams hold.
	format    = "1"
	formatKey = "fission.io/format"

	// storeFailed is JetStream's code for a message that it did not store. Its text gives the reason.
	storeFailed jetstream.ErrorCode = 10077
	// noRoomToReserve is that for a stream whose bound is more than the store has left.
	noRoomToReserve jetstream.ErrorCode = 10047
)

// ErrFull means that a stream is at one of its bounds, and has refused a message.
var ErrFull = errors.New("the stream is full")

// Stream returns one of the platform's streams, which it creates if need be. Of one that exists it
// changes only the bounds, so an operator can give it replicas.
func (c *Client) Stream(ctx context.Context, config jetstream.StreamConfig) (jetstream.Stream, error) {
	js, err := c.JetStream(ctx)
	if err != nil {
		return nil, err
	}
	stream, err := js.Stream(ctx, config.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		config.Metadata = maps.Collect(maps.All(config.Metadata))
		config.Metadata[formatKey] = format
		if stream, err = js.CreateStream(ctx, config); errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			stream, err = js.Stream(ctx, config.Name)
		}
	}
	if err != nil {
		return nil, c.Explain(err)
	}
	if err := c.CheckFormat(stream.CachedInfo()); err != nil {
		return nil, err
	}
	if stored, differs := rebound(stream.CachedInfo(), config); differs {
		if stream, err = js.UpdateStream(ctx, stored); err != nil {
			return nil, c.Explain(err)
		}
	}
	c.streams.Store(config.Name, true)
	return stream, nil
}

// Existing returns one of the platform's streams, or nil if it has not been needed yet.
func (c *Client) Existing(ctx context.Context, name string) (jetstream.Stream, error) {
	js, err := c.JetStream(ctx)
	if err != nil {
		return nil, err
	}
	stream, err := js.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, c.Explain(err)
	}
	return stream, c.CheckFormat(stream.CachedInfo())
}

// CheckFormat refuses a stream that this release must not touch.
func (c *Client) CheckFormat(stream *jetstream.StreamInfo) error {
	if stored := stream.Config.Metadata[formatKey]; stored != format {
		return httpapi.Unavailablef("stream %s of %s has format %q, and this release knows only format %s; run the release that made it",
			stream.Config.Name, c, stored, format)
	}
	return nil
}

// rebound gives a stream the bounds that are wanted. JetStream drops messages to meet a lower bound,
// so one takes effect only once the stream is far below it.
func rebound(stream *jetstream.StreamInfo, wanted jetstream.StreamConfig) (config jetstream.StreamConfig, differs bool) {
	move := func(bound *int64, to int64, held uint64) {
		if to > 0 && to != *bound && (*bound > 0 && to > *bound || held <= uint64(to)/2) {
			*bound, differs = to, true
		}
	}
	config = stream.Config
	move(&config.MaxBytes, wanted.MaxBytes, stream.State.Bytes)
	move(&config.MaxMsgs, wanted.MaxMsgs, stream.State.Msgs)
	move(&config.MaxMsgsPerSubject, wanted.MaxMsgsPerSubject, stream.State.Msgs)
	return config, differs
}

// Store returns once a message is on disk, in a stream that it creates if need be. It rides out a
// restart of the broker, and stores the message once even so: it gives it an id if it has none.
func (c *Client) Store(ctx context.Context, stream jetstream.StreamConfig, message *nats.Msg) (*jetstream.PubAck, error) {
	if message.Header == nil {
		message.Header = nats.Header{}
	}
	if message.Header.Get(jetstream.MsgIDHeader) == "" {
		message.Header.Set(jetstream.MsgIDHeader, rand.Text())
	}
	for deadline := time.Now().Add(patience + patience/2); ; {
		if err := c.ailing(); err != nil {
			return nil, err
		}
		if _, known := c.streams.Load(stream.Name); !known {
			if _, err := c.Stream(ctx, stream); err != nil {
				return nil, err
			}
		}
		js, err := c.JetStream(ctx)
		if err != nil {
			return nil, err
		}
		receipt, err := js.PublishMsg(ctx, message)
		if err == nil {
			return receipt, nil
		}
		c.streams.Delete(stream.Name)
		if !unanswered(err) || ctx.Err() != nil || time.Now().After(deadline) {
			return nil, c.Explain(err)
		}
	}
}

func unanswered(err error) bool {
	return errors.Is(err, jetstream.ErrNoStreamResponse) || errors.Is(err, context.DeadlineExceeded) ||
		errors.Is(err, nats.ErrReconnectBufExceeded) || errors.Is(err, nats.ErrDisconnected)
}

// Explain turns an error of JetStream's into ErrFull, or one of the kind ServiceUnavailable that
// names the broker. Nil stays nil.
func (c *Client) Explain(err error) error {
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	switch {
	case err == nil:
		return nil
	case refused && refusal.ErrorCode == storeFailed && strings.HasPrefix(refusal.Description, "maximum "):
		return fmt.Errorf("%w: %s", ErrFull, refusal.Description)
	case errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return httpapi.Unavailablef("JetStream does not answer on %s; check that it is turned on, for this account too", c)
	case refused && refusal.ErrorCode == noRoomToReserve:
		return httpapi.Unavailablef("%s has no room for another stream's bound; raise its max_file_store, or lower --max-topic-size and --max-queue-size", c)
	case refused && strings.Contains(refusal.Description, "error creating store for"): // It gives the cause only to its log.
		return httpapi.Unavailablef("%s cannot create files, most likely since its disk is full%s", c, seeCheck)
	case refused:
		return httpapi.Unavailablef("%s refuses: %s", c, refusal.Description)
	case unanswered(err):
		return httpapi.Unavailablef("%s did not answer in time%s", c, seeCheck)
	}
	return httpapi.Unavailablef("%s: %v", c, err)
}
