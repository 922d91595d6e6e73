package broker_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/internal/broker"
	"example.com/fission-bundle/internal/broker/brokertest"
	"example.com/fission-bundle/internal/broker/embedded"
	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/tokens"
)

func streamOf(most int64) jetstream.StreamConfig {
	return jetstream.StreamConfig{Name: "FISSION_TEST", Subjects: []string{"fission.test"}, MaxMsgs: most, Discard: jetstream.DiscardNew}
}

func store(t *testing.T, c *broker.Client, most int64) error {
	_, err := c.Store(t.Context(), streamOf(most), &nats.Msg{Subject: "fission.test"})
	return err
}

func TestWhatIsStoredOutlastsARestartAndAFullStreamRefuses(t *testing.T) {
	b := brokertest.New(t)
	testkit.Must(t, store(t, b.Client, 2))
	b.Stop()
	stored := make(chan error)
	go func() { stored <- store(t, b.Client, 2) }()
	b.Start()
	testkit.Must(t, <-stored)
	if err := store(t, b.Client, 2); !errors.Is(err, broker.ErrFull) {
		t.Errorf("a third message gives: %v", err)
	}
}

func TestAConnectionThatEndsForGoodIsReplaced(t *testing.T) {
	b := brokertest.New(t)
	heard := make(chan string, 1)
	defer b.Subscribe("fission.news", "", func(message *nats.Msg) { heard <- string(message.Data) })()
	for _, news := range []string{"first", "second"} {
		js, err := b.JetStream(t.Context())
		testkit.Must(t, err)
		testkit.Must(t, js.Conn().Publish("fission.news", []byte(news)))
		testkit.Same(t, "the message", <-heard, news)
		js.Conn().Close()
	}
}

func TestALowerBoundDropsNothing(t *testing.T) {
	b := brokertest.New(t)
	for range 3 {
		testkit.Must(t, store(t, b.Client, 10))
	}
	for _, step := range [][2]int64{{2, 10}, {20, 20}, {6, 6}} {
		stream, err := b.Stream(t.Context(), streamOf(step[0]))
		testkit.Must(t, err)
		testkit.Same(t, "the bound", stream.CachedInfo().Config.MaxMsgs, step[1])
		testkit.Same(t, "the messages", stream.CachedInfo().State.Msgs, 3)
	}
}

func TestAStreamOfAnotherFormatIsLeftAlone(t *testing.T) {
	b := brokertest.New(t)
	js, err := b.JetStream(t.Context())
	testkit.Must(t, err)
	config := streamOf(1)
	config.Metadata = map[string]string{"fission.io/format": "2"}
	stream, err := js.CreateStream(t.Context(), config)
	testkit.Must(t, err)
	if err := store(t, b.Client, 5); !apierrors.IsServiceUnavailable(err) || !strings.Contains(err.Error(), `has format "2"`) {
		t.Errorf("storing gives: %v", err)
	}
	info, err := stream.Info(t.Context())
	testkit.Must(t, err)
	testkit.Same(t, "the bound and the messages", [2]int64{info.Config.MaxMsgs, int64(info.State.Msgs)}, [2]int64{1, 0})
}

func TestTheTunnelWantsTheRolesToken(t *testing.T) {
	log := slog.New(slog.DiscardHandler)
	server := embedded.New(t.TempDir(), log)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- server.Run(ctx) }()
	listener := httptest.NewServer(httpapi.RequireToken(log, tokens.Of("role"))(httpapi.Handle(log, broker.Tunnel(server.Dial))))
	defer listener.Close()
	through := func(token string) *broker.Client {
		c := broker.New(broker.InStorage(rest.Direct(listener.Listener.Addr().String(), tokens.Of(token))))
		t.Cleanup(c.Close)
		return c
	}

	testkit.Must(t, store(t, through("role"), 1))
	stranger := through("wrong")
	testkit.Eventually(t, func() error {
		ended, end := context.WithCancel(t.Context())
		end()
		if check := stranger.Check(ended); check.Healthy || !strings.Contains(check.Detail, "the token is missing or wrong") {
			return errors.New(check.Detail)
		}
		return nil
	})
	stop()
	testkit.Must(t, <-ended)
}

func TestABrokerThatCannotStartSaysWhy(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	testkit.Must(t, os.WriteFile(file, nil, 0o600))
	if err := embedded.New(file, slog.New(slog.DiscardHandler)).Run(t.Context()); err == nil || !strings.Contains(err.Error(), "not a directory") {
		t.Errorf("got: %v", err)
	}
}
