package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"path/filepath"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"example.com/fission-bundle/internal/broker"
	"example.com/fission-bundle/internal/broker/embedded"
	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/wire"
)

// bareConsumer is the least that does a trigger's job. Like the bundle, it has its server in its own
// process, with the same settings. It reads ahead as far as the client does by default.
func bareConsumer(dir, dataDir string) consumer {
	return func(p platform, function string, concurrency int) (func() error, error) {
		token, err := datadir.Dir(dataDir).RoleToken()
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithCancel(context.Background())
		group, ctx := errgroup.WithContext(ctx)
		server := embedded.New(filepath.Join(dir, function), slog.New(slog.DiscardHandler))
		client := broker.New(broker.Through("the bare consumer's server", server.Dial))
		caller := caller{&http.Transport{MaxIdleConnsPerHost: concurrency, DisableCompression: true}, p.Internal, token, function}
		stop := func() error {
			client.Close()
			caller.transport.CloseIdleConnections()
			cancel()
			return group.Wait()
		}
		group.Go(func() error { return server.Run(ctx) })

		durable, err := fillStream(ctx, client)
		if err != nil {
			return nil, errors.Join(err, stop())
		}
		messages := make(chan jetstream.Msg, concurrency)
		consuming, err := durable.Consume(func(message jetstream.Msg) {
			select {
			case messages <- message:
			case <-ctx.Done():
			}
		})
		if err != nil {
			return nil, errors.Join(err, stop())
		}
		for range concurrency {
			group.Go(func() error { return caller.work(ctx, messages) })
		}
		return func() error {
			err := awaitAcknowledged(func() (uint64, error) {
				info, err := durable.Info(ctx)
				if err != nil {
					return 0, err
				}
				return info.NumPending + uint64(info.NumAckPending), nil
			})
			consuming.Stop()
			return errors.Join(err, stop())
		}, nil
	}
}

func fillStream(ctx context.Context, client *broker.Client) (jetstream.Consumer, error) {
	js, err := client.JetStream(ctx)
	if err != nil {
		return nil, err
	}
	stream, err := js.CreateStream(ctx, jetstream.StreamConfig{Name: "backlog", Storage: jetstream.FileStorage})
	if err != nil {
		return nil, err
	}
	err = fill(func() func(string) error {
		return func(text string) error {
			_, err := js.PublishMsg(ctx, &nats.Msg{Subject: "backlog", Data: []byte(text)})
			return err
		}
	})
	if err != nil {
		return nil, err
	}
	return stream.CreateConsumer(ctx, jetstream.ConsumerConfig{Durable: "bare", AckPolicy: jetstream.AckExplicitPolicy})
}

// caller makes the request that a trigger makes: to the router's internal listener, with the same headers.
type caller struct {
	transport               *http.Transport
	router, token, function string
}

func (c caller) work(ctx context.Context, messages <-chan jetstream.Msg) (err error) {
	for err == nil {
		select {
		case message := <-messages:
			if err = c.call(message); err == nil {
				err = message.Ack()
			}
		case <-ctx.Done():
			return nil
		}
	}
	return err
}

func (c caller) call(message jetstream.Msg) error {
	request, err := http.NewRequest(http.MethodPost, c.router+wire.InvokePath+"/default/"+c.function+"/", bytes.NewReader(message.Data()))
	if err != nil {
		return err
	}
	request.Header = http.Header{
		"Authorization": {"Bearer " + c.token}, "Content-Type": {"text/plain"},
		wire.HeaderDeliveryID: {message.Reply()}, wire.HeaderDeliveryAttempt: {"1"},
		wire.HeaderTopic: {c.function}, wire.HeaderResponseTopic: {""}, wire.HeaderErrorTopic: {""},
	}
	reply, err := c.transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("the router answered %s: %s", reply.Status, body)
	}
	return err
}
