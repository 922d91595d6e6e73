package external

import (
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"example.com/fission-bundle/internal/broker/natstest"
	"example.com/fission-bundle/internal/testkit"
)

func file(name string, content []byte) *File {
	return &File{Name: name, Read: func() ([]byte, error) { return content, nil }}
}

func newSeed(t *testing.T) (public string, seed []byte) {
	pair, err := nkeys.CreateUser()
	testkit.Must(t, err)
	public, _ = pair.PublicKey()
	seed, _ = pair.Seed()
	return public, seed
}

func connect(t *testing.T, settings Server) error {
	t.Helper()
	address, err := settings.Address()
	testkit.Must(t, err)
	if strings.Contains(address.Name, "hunter") {
		t.Errorf("the name has a credential: %s", address.Name)
	}
	conn, err := nats.Connect(address.URL, address.Options...)
	conn.Close()
	return err
}

func TestEachKindOfCredential(t *testing.T) {
	public, seed := newSeed(t)
	users := natstest.Start(t, func(o *server.Options) {
		o.Users, o.Nkeys = []*server.User{{Username: "me", Password: "hunter,2/"}}, []*server.NkeyUser{{Nkey: public}}
	}).Addr
	tokens := natstest.Start(t, func(o *server.Options) { o.Authorization = "hunter2" }).Addr
	for name, settings := range map[string]Server{
		"a password":          {URL: users, User: "me", Password: "hunter,2/"},
		"a password in a URL": {URL: "nats://me:hunter%2C2%2F@" + users},
		"a seed":              {URL: users, Credentials: file("creds", append(seed, '\n'))},
		"a token":             {URL: tokens, Token: "hunter2"},
		"the right server":    {URL: "nats://hunter2@" + users + ", nats://hunter2@" + tokens},
	} {
		if err := connect(t, settings); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	if connect(t, Server{URL: users}) == nil || connect(t, Server{URL: tokens}) == nil {
		t.Error("a server wants no credentials")
	}
}

func TestTLSIsCheckedAndRequired(t *testing.T) {
	secured := natstest.StartSecured(t)
	key := func(name string) *File { return file(name, secured.Files[name]) }
	settings := Server{URL: secured.Addr, Credentials: key("creds"), CA: key("ca.crt"), Certificate: key("tls.crt"), Key: key("tls.key")}
	testkit.Must(t, connect(t, settings))

	stranger, _ := natstest.Certificate(t)
	settings.CA = file("ca.crt", stranger)
	if err := connect(t, settings); err == nil || !strings.Contains(err.Error(), "x509") {
		t.Errorf("with another authority: %v", err)
	}
	plain := natstest.Start(t, nil).Addr
	if connect(t, Server{URL: plain, CA: key("ca.crt")}) == nil || connect(t, Server{URL: "tls://" + plain}) == nil {
		t.Error("a server without TLS was accepted")
	}
}

func TestBadSettingsAreNotQuoted(t *testing.T) {
	_, seed := newSeed(t)
	certificate, _ := natstest.Certificate(t)
	secret := file("FILE", []byte("hunter2"))
	refused := func(settings Server, want string) {
		t.Helper()
		settings.URLName = "URL"
		if _, err := settings.Address(); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%q: want %q and no credential; got %v", settings.URL, want, err)
		}
	}
	for _, url := range []string{
		"", "host,", "http://me:hunter2@host", "me:hunter2@host", "nats://me:hunter%zz@host", "nats://hunter,2@host",
		"nats://hunter/2@host", "nats://hunter?2@host", "nats://hunter#2@host", "nats://me:hunter2@", "nats://me:hunter2",
	} {
		refused(Server{URL: url}, "URL must be nats://")
	}
	refused(Server{URL: "host", Credentials: secret}, "FILE has no user's seed")
	refused(Server{URL: "nats://hunter2@host", Credentials: file("FILE", seed)}, "each have credentials")
	refused(Server{URL: "host", CA: secret}, "FILE has no certificate")
	refused(Server{URL: "host", Key: secret}, "FILE needs its certificate")
	refused(Server{URL: "host", Certificate: secret}, "FILE needs its private key")
	refused(Server{URL: "host", Certificate: file("CERT", certificate), Key: secret}, "CERT and FILE are not")
}
