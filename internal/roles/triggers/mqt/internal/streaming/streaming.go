// Package streaming is the source for NATS Streaming, which is end-of-life.
//
// That server cannot be told that a message is still being handled, and takes minutes to drop a
// member of a queue group that has died. So all replicas use one client id for a trigger. The server
// admits one of them at a time, and lets another in as soon as that one does not answer.
package streaming

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/stan.go"

	"example.com/fission-bundle/internal/roles/triggers/mqt/internal/connection"
	"example.com/fission-bundle/internal/roles/triggers/mqt/internal/source"
)

// ClusterKey is the key of a trigger's metadata that has the server's cluster id.
const ClusterKey = "clusterId"

const (
	durableName = "fission"
	// ackWait is there for what was lost on its way: a new subscription gets at once all that the last
	// one had not acknowledged. A message that takes longer comes again here, where its ID is known.
	ackWait = 2 * time.Minute
	// standbyInterval spaces a replica's attempts to take a trigger over.
	standbyInterval = time.Second
	// A server that misses so many pings, which are so many seconds apart, is given up.
	maxPings, pingSeconds = 5, 2
	// alreadyRegistered is all that the server says of a client id that is in use.
	alreadyRegistered = "clientID already registered"
)

// Open implements [source.Open].
func Open(_ context.Context, request source.Request) (source.Subscription, error) {
	if err := checkNames(request); err != nil {
		return connection.Unusable(request, err)
	}
	address, err := connection.Address(request)
	if err != nil {
		return nil, err
	}
	s := &subscription{request: request, server: address.Name, arrivals: make(chan *stan.Msg)}
	s.alive, s.lose = context.WithCancelCause(context.Background())
	if s.transport, err = connection.Dial(address, nats.ClosedHandler(func(*nats.Conn) { s.lost(errors.New("it was closed")) })); err != nil {
		return nil, err
	}
	if err := s.join(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func checkNames(request source.Request) error {
	metadata := request.Trigger.Spec.Metadata
	switch cluster := metadata[ClusterKey]; {
	case cluster == "" || metadata[connection.ServerKey] == "":
		return connection.Invalidf("NATS Streaming is not built in; name your server with metadata %s and %s", connection.ServerKey, ClusterKey)
	case !connection.IsWord(cluster):
		return connection.Invalidf("metadata %s %.80q cannot be a cluster id; give the server's --cluster_id", ClusterKey, cluster)
	}
	return connection.CheckSubjects(request, false)
}

type subscription struct {
	request   source.Request
	server    string
	transport *nats.Conn
	arrivals  chan *stan.Msg
	alive     context.Context
	lose      context.CancelCauseFunc

	mu sync.Mutex
	// These are nil while another replica has the trigger.
	conn   stan.Conn
	member stan.Subscription
}

func (s *subscription) lost(cause error) {
	s.lose(fmt.Errorf("lost the connection to %s: %w", s.server, cause))
}

func (s *subscription) joined() (stan.Conn, stan.Subscription) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.conn, s.member
}

func (s *subscription) connect(client string) (stan.Conn, error) {
	cluster := s.request.Trigger.Spec.Metadata[ClusterKey]
	conn, err := stan.Connect(cluster, "fission-"+client, stan.NatsConn(s.transport),
		stan.ConnectWait(connection.Patience), stan.PubAckWait(connection.Patience), stan.Pings(pingSeconds, maxPings),
		stan.SetConnectionLostHandler(func(_ stan.Conn, err error) { s.lost(err) }))
	if errors.Is(err, stan.ErrConnectReqTimeout) {
		return nil, fmt.Errorf("no NATS Streaming cluster %q answers on %s; check that it runs, and metadata %s", cluster, s.server, ClusterKey)
	} else if err != nil {
		return nil, fmt.Errorf("cannot join cluster %q on %s: %w", cluster, s.server, err)
	}
	return conn, nil
}

// join becomes the one member of the trigger's queue group, unless there is one.
func (s *subscription) join() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != nil {
		return nil
	}
	trigger := s.request.Trigger
	conn, err := s.connect(string(trigger.UID))
	if err != nil && strings.Contains(err.Error(), alreadyRegistered) {
		return nil
	} else if err != nil {
		return err
	}
	start := stan.DeliverAllAvailable()
	if !s.request.Since.IsZero() {
		start = stan.StartAtTime(s.request.Since)
	}
	member, err := conn.QueueSubscribe(trigger.Spec.Topic, string(trigger.UID), s.receive,
		stan.DurableName(durableName), start, stan.SetManualAckMode(), stan.AckWait(ackWait), stan.MaxInflight(s.request.Window))
	if err != nil {
		_ = conn.Close() // The first error says more.
		return fmt.Errorf("cannot subscribe to channel %q on %s: %w", trigger.Spec.Topic, s.server, err)
	}
	s.conn, s.member = conn, member
	return nil
}

func (s *subscription) receive(received *stan.Msg) {
	select {
	case s.arrivals <- received:
	case <-s.alive.Done():
	}
}

func (s *subscription) Next(ctx context.Context) (source.Message, error) {
	for ctx.Err() == nil {
		var retry <-chan time.Time
		if conn, _ := s.joined(); conn == nil {
			retry = time.After(standbyInterval)
		}
		select {
		case <-retry:
			if err := s.join(); err != nil {
				return nil, err
			}
		case received := <-s.arrivals:
			return message{received}, nil
		case <-s.alive.Done():
			return nil, context.Cause(s.alive)
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

// Publish sends the body alone: this server has neither headers nor ids.
func (s *subscription) Publish(ctx context.Context, topic, _ string, _ http.Header, body []byte) (err error) {
	conn, _ := s.joined()
	if conn == nil { // Another replica took over while this one was handling the message.
		if conn, err = s.connect(rand.Text()); err != nil {
			return err
		}
		defer conn.Close() //nolint:errcheck // The server drops a client that has gone.
	}
	stored := make(chan error, 1)
	_, err = conn.PublishAsync(topic, body, func(_ string, err error) { stored <- err })
	if err == nil {
		select {
		case err = <-stored:
		case <-s.alive.Done():
			return context.Cause(s.alive)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	switch {
	case errors.Is(err, nats.ErrMaxPayload):
		return fmt.Errorf("%w: %s takes %d bytes; raise its max_payload", source.ErrTooLarge, s.server, s.transport.MaxPayload())
	case err != nil:
		return fmt.Errorf("cannot publish to channel %q on %s: %w", topic, s.server, err)
	}
	return nil
}

func (s *subscription) KeepAliveInterval() time.Duration { return ackWait }

func (s *subscription) Close() {
	if conn, _ := s.joined(); conn != nil {
		_ = conn.Close() // A server that is not told lets the next one in all the same.
	}
	s.transport.Close()
}

// Remove leaves it to another replica that has the trigger.
func (s *subscription) Remove(context.Context) error {
	defer s.Close()
	err := s.join()
	if _, member := s.joined(); member != nil {
		err = member.Unsubscribe() // A durable group ends when its last member does this.
	}
	if err != nil {
		return fmt.Errorf("cannot remove queue group %s:%s from %s: %w", durableName, s.request.Trigger.UID, s.server, err)
	}
	return nil
}
