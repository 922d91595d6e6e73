package connection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/broker"
	"example.com/fission-bundle/internal/broker/natstest"
	"example.com/fission-bundle/internal/roles/triggers/mqt/internal/source"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

// site is a server that wants a token, which the platform has.
type site struct {
	*testing.T
	addr string
	js   jetstream.JetStream
	open source.Open
}

func newSite(t *testing.T) site {
	running := natstest.Start(t, func(o *server.Options) { o.Authorization = "hunter2" })
	platform := broker.New(broker.Address{Name: "the platform's server", URL: "nats://hunter2@" + running.Addr})
	t.Cleanup(platform.Close)
	return site{t, running.Addr, running.Connect(nats.Token("hunter2")), JetStream(platform)}
}

func (s site) create(config jetstream.StreamConfig) jetstream.Stream {
	stream, err := s.js.CreateStream(s.Context(), config)
	testkit.Must(s, err)
	return stream
}

func (s site) send(subjects ...string) {
	for _, subject := range subjects {
		_, err := s.js.Publish(s.Context(), subject, []byte(subject))
		testkit.Must(s, err)
	}
}

func (s site) finish(from source.Subscription, bodies ...string) {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), time.Minute)
	defer cancel()
	for _, body := range bodies {
		message, err := from.Next(ctx)
		testkit.Must(s, err)
		testkit.Same(s, "the next message", string(message.Body()), body)
		testkit.Must(s, message.Ack())
	}
}

func requestFor(stream, topic string) source.Request {
	return source.Request{Window: 3, Since: time.Now(), Trigger: &types.MessageQueueTrigger{
		ObjectMeta: metav1.ObjectMeta{UID: "uid", Generation: 1},
		Spec:       types.MessageQueueTriggerSpec{Topic: topic, Metadata: map[string]string{StreamKey: stream}},
	}}
}

func TestWhatATriggerCannotUse(t *testing.T) {
	s := newSite(t)
	stream := s.create(jetstream.StreamConfig{Name: "IN", Subjects: []string{"in.*"}})
	s.create(jetstream.StreamConfig{Name: "MUTE", Subjects: []string{"mute"}, NoAck: true})
	s.create(jetstream.StreamConfig{Name: "FISSION_X", Subjects: []string{"fission.x"}})
	type spec = types.MessageQueueTriggerSpec
	for _, c := range []struct {
		want   string
		spec   spec
		secret map[string][]byte
	}{
		{"are the platform's own", spec{Metadata: map[string]string{StreamKey: "FISSION_X"}}, nil},
		{"cannot be the name", spec{Metadata: map[string]string{StreamKey: "IN\r\nPING"}}, nil},
		{"needs metadata stream", spec{Metadata: map[string]string{StreamKey: "", ServerKey: s.addr}}, nil},
		{`has no stream "OTHER"`, spec{Metadata: map[string]string{StreamKey: "OTHER"}}, nil},
		{"is reserved", spec{Topic: "fission.x"}, nil},
		{"is reserved", spec{ResponseTopic: "fission.room"}, nil},
		{"is reserved", spec{ErrorTopic: "$JS.API.STREAM.PURGE.IN"}, nil},
		{"is reserved", spec{ErrorTopic: "_INBOX.x"}, nil},
		{"misplaced wildcard", spec{Topic: ">"}, nil},
		{"misplaced wildcard", spec{Topic: "*.x"}, nil},
		{"misplaced wildcard", spec{Topic: "in.>.x"}, nil},
		{"cannot have a wildcard", spec{ResponseTopic: "in.*"}, nil},
		{"is not a NATS subject", spec{Topic: "in..x"}, nil},
		{"does not store topic", spec{Topic: "in.a.b"}, nil},
		{`stores respTopic "out"`, spec{ResponseTopic: "out"}, nil},
		{`stores errorTopic "out"`, spec{ErrorTopic: "out"}, nil},
		{"does not confirm", spec{ErrorTopic: "mute"}, nil},
		{"must hold no credentials", spec{Metadata: map[string]string{ServerKey: "nats://hunter2@" + s.addr}}, nil},
		{"Authorization Violation", spec{Metadata: map[string]string{ServerKey: s.addr}}, nil}, // The platform's token is not lent.
		{"Authorization Violation", spec{Secret: "s", Metadata: map[string]string{ServerKey: s.addr}}, map[string][]byte{"token": []byte("hunter3")}},
		{"has none of the keys", spec{Secret: "s", Metadata: map[string]string{ServerKey: s.addr}}, map[string][]byte{"TOKEN": []byte("hunter2")}},
		{`key ca of secret "s"`, spec{Secret: "s", Metadata: map[string]string{ServerKey: s.addr}}, map[string][]byte{"ca": []byte("hunter2")}},
	} {
		request := requestFor("IN", cmp.Or(c.spec.Topic, "in.a"))
		given := &request.Trigger.Spec
		maps.Copy(given.Metadata, c.spec.Metadata)
		given.ResponseTopic, given.ErrorTopic, given.Secret, request.Secret = c.spec.ResponseTopic, c.spec.ErrorTopic, c.spec.Secret, c.secret
		if _, err := s.open(t.Context(), request); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%+v: want %q and no credential; got %v", c.spec, c.want, err)
		}
	}
	info, err := stream.Info(t.Context())
	testkit.Must(t, err)
	testkit.Same(t, "consumers", info.State.Consumers, 0)
}

func TestEachKindOfStream(t *testing.T) {
	s := newSite(t)
	for _, c := range []struct {
		retention jetstream.RetentionPolicy
		want      []string
		left      uint64
	}{
		{jetstream.LimitsPolicy, []string{"in.a.new"}, 3},
		{jetstream.InterestPolicy, []string{"in.a.new"}, 0},
		{jetstream.WorkQueuePolicy, []string{"in.a.old", "in.a.new"}, 1},
	} {
		stream := s.create(jetstream.StreamConfig{Name: "IN", Subjects: []string{"in.>"}, Retention: c.retention})
		before := stream.CachedInfo().Config
		s.send("in.a.old")
		subscription, err := s.open(t.Context(), requestFor("IN", "in.a.*"))
		testkit.Must(t, err)
		s.send("in.b.new", "in.a.new")
		s.finish(subscription, c.want...)
		testkit.Eventually(t, func() error {
			if info, err := stream.Info(t.Context()); err != nil || info.State.Msgs != c.left {
				return fmt.Errorf("a stream with %s retention is: %+v, %w", c.retention, info, err)
			}
			return nil
		})
		testkit.Must(t, subscription.Remove(t.Context()))
		info, err := stream.Info(t.Context())
		testkit.Must(t, err)
		testkit.Same(t, "the stream's settings", info.Config, before)
		testkit.Same(t, "consumers", info.State.Consumers, 0)
		testkit.Must(t, s.js.DeleteStream(t.Context(), "IN"))
	}
}

func TestAConsumerExpiresAndKeepsToItsStreamsLimits(t *testing.T) {
	s := newSite(t)
	for name, c := range map[string]struct {
		limits, want jetstream.StreamConsumerLimits
	}{
		"free":    {want: jetstream.StreamConsumerLimits{InactiveThreshold: abandonedAfter, MaxAckPending: -1}},
		"limited": {jetstream.StreamConsumerLimits{InactiveThreshold: time.Hour, MaxAckPending: 2}, jetstream.StreamConsumerLimits{InactiveThreshold: time.Hour, MaxAckPending: 2}},
	} {
		stream := s.create(jetstream.StreamConfig{Name: name, ConsumerLimits: c.limits})
		subscription, err := s.open(t.Context(), requestFor(name, name))
		testkit.Must(t, err)
		subscription.Close()
		consumer, err := stream.Consumer(t.Context(), "fission-uid")
		testkit.Must(t, err)
		config := consumer.CachedInfo().Config
		testkit.Same(t, name, jetstream.StreamConsumerLimits{InactiveThreshold: config.InactiveThreshold, MaxAckPending: config.MaxAckPending}, c.want)
	}
}

func TestAnOutputStreamThatRefusesOrVanishes(t *testing.T) {
	s := newSite(t)
	in := s.create(jetstream.StreamConfig{Name: "in"})
	s.create(jetstream.StreamConfig{Name: "out", MaxMsgSize: 100})
	request := requestFor("in", "in")
	spec := &request.Trigger.Spec
	spec.ResponseTopic, spec.Secret, spec.Metadata[ServerKey], request.Secret = "out", "s", s.addr, map[string][]byte{"token": []byte("hunter2\n")}
	subscription, err := s.open(t.Context(), request)
	testkit.Must(t, err)
	if err := subscription.Publish(t.Context(), "out", "1", nil, make([]byte, 101)); !errors.Is(err, source.ErrTooLarge) {
		t.Errorf("a message over the stream's limit gives: %v", err)
	}
	testkit.Must(t, s.js.DeleteStream(t.Context(), "out"))
	if err := subscription.Publish(t.Context(), "out", "2", nil, nil); err == nil || errors.Is(err, source.ErrTooLarge) {
		t.Errorf("a message that no stream stores gives: %v", err)
	}
	subscription.Close()

	request.Leaving = true
	subscription, err = s.open(t.Context(), request)
	testkit.Must(t, err)
	testkit.Must(t, subscription.Remove(t.Context()))
	if _, err := in.Consumer(t.Context(), "fission-uid"); !errors.Is(err, jetstream.ErrConsumerNotFound) {
		t.Errorf("the consumer is left: %v", err)
	}
	for _, stream := range []string{"in", "absent", "FISSION_X"} { // None has a consumer to remove.
		spec.Metadata[StreamKey] = stream
		subscription, err = s.open(t.Context(), request)
		testkit.Must(t, err)
		testkit.Must(t, subscription.Remove(t.Context()))
	}
}

func TestAMissingPermissionIsNamed(t *testing.T) {
	running := natstest.Start(t, func(o *server.Options) {
		o.Users = []*server.User{{Username: "me", Password: "hunter2", Permissions: &server.Permissions{Publish: &server.SubjectPermission{Deny: []string{"in"}}}}}
	})
	s := site{t, running.Addr, running.Connect(nats.UserInfo("me", "hunter2")), JetStream(nil)}
	s.create(jetstream.StreamConfig{Name: "in"})
	request := requestFor("in", "in")
	request.Trigger.Spec.Metadata[ServerKey], request.Secret = s.addr, map[string][]byte{"username": []byte("me"), "password": []byte("hunter2")}
	subscription, err := s.open(t.Context(), request)
	testkit.Must(t, err)
	defer subscription.Close()
	testkit.Eventually(t, func() error {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if err := subscription.Publish(ctx, "in", "1", nil, nil); !errors.Is(err, nats.ErrPermissionViolation) {
			return fmt.Errorf("publishing gives: %w", err)
		}
		return nil
	})
}
