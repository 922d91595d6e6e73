// Package connection leads a trigger to a NATS server or a stream of the user's own.
package connection

import (
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"example.com/fission-bundle/internal/broker"
	"example.com/fission-bundle/internal/broker/external"
	"example.com/fission-bundle/internal/roles/triggers/mqt/internal/source"
	"example.com/fission-bundle/types"
)

// The keys of a trigger's metadata, as KEDA spells them.
const (
	ServerKey = "natsServer"
	StreamKey = "stream"
)

// Patience is how long a server has for each answer.
const Patience = 5 * time.Second

// Invalidf refuses a trigger that has to be changed.
func Invalidf(format string, args ...any) error {
	return &source.Refusal{Reason: types.ReasonInvalid, Message: fmt.Sprintf(format, args...)}
}

// Address is that of the server that a trigger names. It has the trigger's own credentials and no others.
func Address(request source.Request) (broker.Address, error) {
	spec := &request.Trigger.Spec
	if strings.Contains(spec.Metadata[ServerKey], "@") {
		return broker.Address{}, Invalidf("metadata %s must hold no credentials; put them in the trigger's secret", ServerKey)
	}
	used := false
	text := func(key string) string {
		value, found := request.Secret[key]
		used = used || found
		return strings.TrimRight(string(value), "\r\n")
	}
	file := func(keys ...string) *external.File {
		for _, key := range keys {
			if content := request.Secret[key]; len(content) > 0 {
				used = true
				return &external.File{Name: fmt.Sprintf("key %s of secret %q", key, spec.Secret), Read: func() ([]byte, error) { return content, nil }}
			}
		}
		return nil
	}
	address, err := external.Server{
		URL: spec.Metadata[ServerKey], URLName: "metadata " + ServerKey,
		User: text("username"), Password: text("password"), Token: text("token"), Credentials: file("creds"),
		CA: file("ca.crt", "ca"), Certificate: file("tls.crt", "cert"), Key: file("tls.key", "key"),
	}.Address()
	switch {
	case err != nil:
		return address, Invalidf("%v", err)
	case spec.Secret != "" && !used:
		return address, Invalidf("secret %q has none of the keys username, password, token, creds, ca.crt, tls.crt and tls.key; rename its keys", spec.Secret)
	}
	return address, nil
}

// Dial makes one attempt to connect, so that its error says at once what is wrong.
func Dial(address broker.Address, options ...nats.Option) (*nats.Conn, error) {
	options = append(options, nats.Name("fission-bundle"), nats.Timeout(Patience), nats.PingInterval(Patience), nats.NoReconnect(),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {})) // The default prints.
	conn, err := nats.Connect(address.URL, append(options, address.Options...)...)
	if err != nil {
		return nil, fmt.Errorf("cannot connect to %s: %w; check metadata %s and the trigger's secret", address.Name, err, ServerKey)
	}
	return conn, nil
}
