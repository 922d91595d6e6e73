package topics

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/singleflight"

	"example.com/fission-bundle/internal/broker"
	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/httpapi"
)

// Only the mqt role knows what the triggers still need, so a publisher that finds a topic full asks it.
const (
	roomSubject  = broker.SubjectPrefix + "room"
	roomPatience = 5 * time.Second
)

type roomRequest struct {
	Name
	Bytes int64 `json:"bytes"`
}

type roomReply struct {
	// Obstacle is empty if it is worth trying again.
	Obstacle string `json:"obstacle,omitempty"`
}

func (t *Topics) askForRoom(ctx context.Context, conn *nats.Conn, name Name, bytes int64) error {
	ctx, cancel := context.WithTimeout(ctx, roomPatience)
	defer cancel()
	request, _ := json.Marshal(roomRequest{name, bytes}) // It has only strings and a number.
	answer, err := conn.RequestWithContext(ctx, roomSubject, request)
	var reply roomReply
	if err == nil {
		err = json.Unmarshal(answer.Data, &reply)
	}
	switch {
	case errors.Is(err, nats.ErrNoResponders):
		return t.full(name, "the mqt role, which consumes and trims topics, is not running")
	case err != nil:
		return t.full(name, fmt.Sprintf("the mqt role, which trims topics, does not answer: %v", err))
	case reply.Obstacle != "":
		return t.full(name, reply.Obstacle)
	}
	return nil
}

func (t *Topics) full(name Name, obstacle string) error {
	return httpapi.TooManyf("topic %q is full (%s, set by --max-topic-size): %s", name.Topic, depot.FormatSize(t.MaxSize), obstacle)
}

// ServeRoom answers publishers' requests for room until ctx ends.
func (t *Topics) ServeRoom(ctx context.Context, triggers Triggers) {
	var trims singleflight.Group
	answer := func(question *nats.Msg) {
		var request roomRequest
		if json.Unmarshal(question.Data, &request) != nil {
			return
		}
		_, err, _ := trims.Do(request.stream(), func() (any, error) {
			ctx, cancel := context.WithTimeout(ctx, roomPatience)
			defer cancel()
			return nil, t.makeRoom(ctx, triggers, request)
		})
		var reply roomReply
		if err != nil {
			reply.Obstacle = err.Error()
		}
		data, _ := json.Marshal(reply)
		_ = question.Respond(data) // The publisher stops waiting by itself.
	}
	defer t.Broker.Subscribe(roomSubject, "mqt", func(question *nats.Msg) { go answer(question) })()
	<-ctx.Done()
}

// makeRoom drops the older half of a topic's history, and if that is not enough, the rest.
func (t *Topics) makeRoom(ctx context.Context, triggers Triggers, request roomRequest) error {
	stream, err := t.existing(ctx, request.Name)
	if err != nil {
		return err
	}
	fits := func() bool {
		info := stream.CachedInfo()
		return int64(info.State.Bytes)+request.Bytes <= info.Config.MaxBytes
	}
	if fits() {
		return nil
	}
	s, err := t.survey(ctx, stream)
	if err != nil {
		return err
	}
	first := s.state.FirstSeq
	if s.handled >= first { // Else the store need not be asked.
		all, err := triggers(ctx, request.Namespace)
		if err != nil {
			return fmt.Errorf("it cannot be trimmed while its triggers cannot be read: %w", err)
		}
		s.awaitUnbound(all)
	}
	for _, last := range []uint64{(first + s.handled) / 2, s.handled} {
		if err := s.drop(ctx, min(last, s.handled)); err != nil {
			return t.Broker.Explain(err)
		}
		if _, err := stream.Info(ctx); err != nil || fits() {
			return t.Broker.Explain(err)
		}
	}
	switch {
	case s.slowest != "":
		return fmt.Errorf("trigger %q has yet to handle its messages; see: fission mqtrigger list", s.slowest)
	case stream.CachedInfo().State.LastSeq > s.state.LastSeq:
		return nil // Others have taken the room.
	}
	return errors.New("it holds failed messages that no trigger has consumed; read them with fission topic peek, " +
		"and consume them with a trigger made with --from-beginning, or drop them with fission topic delete")
}
