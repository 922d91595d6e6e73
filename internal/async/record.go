package async

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/fission-bundle/internal/broker"
	"example.com/fission-bundle/internal/wire"
)

const (
	// version is the first byte of each record. The length of its JSON, the JSON and raw bytes follow.
	version = 1
	// maxPart is the most raw bytes in one message.
	maxPart = 512 << 10
)

var (
	errMalformed = errors.New("a stored record is malformed")
	errPartsGone = errors.New("its body has been removed")
)

// record is a queued call or a dead letter. Its raw bytes are the target, the body, and the name and
// value of each header, each after its length: JSON would swell some and alter others.
type record struct {
	Call
	// Failure is set in a dead letter.
	Failure *wire.Invocation `json:"failure,omitempty"`
	// Parts are the sequence numbers of the messages that hold the raw bytes, if they are too many for one.
	Parts []uint64 `json:"parts,omitempty"`

	raw []byte
}

func encode(head any, raw []byte) ([]byte, error) {
	text, err := json.Marshal(head)
	return append(appendField([]byte{version}, text), raw...), err
}

func decode(data []byte, head any) (raw []byte, err error) {
	if len(data) > 0 && data[0] != version {
		return nil, fmt.Errorf("a stored record has version %d, and this release knows only version %d; run the release that wrote it", data[0], version)
	}
	text, raw, ok := cutField(data[min(1, len(data)):])
	if !ok || json.Unmarshal(text, head) != nil {
		return nil, errMalformed
	}
	return raw, nil
}

func appendField[T string | []byte](data []byte, field T) []byte {
	return append(binary.AppendUvarint(data, uint64(len(field))), field...)
}

func cutField(data []byte) (field, rest []byte, ok bool) {
	length, n := binary.Uvarint(data)
	if n <= 0 || length > uint64(len(data)-n) {
		return nil, nil, false
	}
	return data[n:][:length:length], data[n:][length:], true
}

func (c *Call) marshalRequest() []byte {
	raw := appendField(appendField(make([]byte, 0, c.Size()+16), c.Target), c.Body)
	for name, values := range c.Header {
		for _, value := range values {
			raw = appendField(appendField(raw, name), value)
		}
	}
	return raw
}

func (c *Call) unmarshalRequest(raw []byte) error {
	c.Header = http.Header{}
	for first := true; first || len(raw) > 0; first = false {
		name, rest, _ := cutField(raw)
		value, rest, ok := cutField(rest)
		switch raw = rest; {
		case !ok:
			return errMalformed
		case first:
			c.Target, c.Body = string(name), value
		default:
			c.Header.Add(string(name), string(value))
		}
	}
	return nil
}

// partSize is how many raw bytes the broker takes in one message, beside the JSON.
func (q *Queue) partSize(ctx context.Context) (int, error) {
	js, err := q.Broker.JetStream(ctx)
	if err != nil {
		return 0, err
	}
	return int(min(maxPart, max(js.Conn().MaxPayload()/2, 1<<10))), nil
}

// put stores a record of any size: its parts first, so that whoever finds the record finds them too.
// With an id, it stores nothing if that id has been stored lately.
func (q *Queue) put(ctx context.Context, config jetstream.StreamConfig, subject, id string, r record) error {
	size, err := q.partSize(ctx)
	if err != nil {
		return err
	}
	raw := r.marshalRequest()
	if len(raw) > size {
		owner := strings.TrimSuffix(config.Subjects[0], ">") + r.Function.Name
		for part := range slices.Chunk(raw, size) {
			receipt, err := q.Broker.Store(ctx, config, &nats.Msg{Subject: owner + ".part." + NewID(), Data: part})
			if err != nil {
				q.discardParts(ctx, config.Name, r.Parts)
				return err
			}
			r.Parts = append(r.Parts, receipt.Sequence)
		}
		raw = nil
	}
	data, err := encode(r, raw)
	if err != nil {
		return err
	}
	receipt, err := q.Broker.Store(ctx, config, &nats.Msg{Subject: subject, Data: data, Header: nats.Header{jetstream.MsgIDHeader: {id}}})
	// After any other error the record may be stored, and need its parts.
	if r.Parts != nil && (errors.Is(err, broker.ErrFull) || err == nil && receipt.Duplicate && q.differs(ctx, receipt, data)) {
		q.discardParts(ctx, config.Name, r.Parts)
	}
	return err
}

// differs reports whether the message that a receipt names is certainly not one with this data.
func (q *Queue) differs(ctx context.Context, receipt *jetstream.PubAck, data []byte) bool {
	stream, err := q.Broker.Existing(ctx, receipt.Stream)
	if stream == nil || err != nil {
		return false
	}
	stored, err := stream.GetMsg(ctx, receipt.Sequence)
	return errors.Is(err, jetstream.ErrMsgNotFound) || err == nil && !bytes.Equal(stored.Data, data)
}

// discardParts removes parts that no record needs.
func (q *Queue) discardParts(ctx context.Context, streamName string, parts []uint64) {
	if len(parts) == 0 {
		return
	}
	ctx = context.WithoutCancel(ctx)
	if stream, err := q.Broker.Existing(ctx, streamName); stream != nil && err == nil {
		_ = q.remove(ctx, stream, parts...) // Those that stay only take room.
	}
}

// complete fills in a record's request.
func (q *Queue) complete(ctx context.Context, streamName string, r *record) error {
	if len(r.Parts) == 0 {
		return r.unmarshalRequest(r.raw)
	}
	stream, err := q.Broker.Existing(ctx, streamName)
	if err != nil {
		return err
	} else if stream == nil {
		return errPartsGone
	}
	var raw []byte
	for _, sequence := range r.Parts {
		part, err := stream.GetMsg(ctx, sequence)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return errPartsGone
		} else if err != nil {
			return q.Broker.Explain(err)
		}
		raw = append(raw, part.Data...)
	}
	return r.unmarshalRequest(raw)
}
