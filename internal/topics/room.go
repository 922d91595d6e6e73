package topics

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"example.com/fission-bundle/internal/broker"
	"example.com/fission-bundle/internal/depot"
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
	return tooManyf("topic %q is full (%s, set by --max-topic-size): %s", name.Topic, depot.FormatSize(t.MaxSize), obstacle)
}
