package natstest

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"example.com/fission-bundle/internal/testkit"
)

// StartSecured runs a server that wants TLS, a client certificate, and a user's JWT.
func StartSecured(t testing.TB) *Server {
	certificate, key := Certificate(t)
	pair, err := tls.X509KeyPair(certificate, key)
	testkit.Must(t, err)
	pool := x509.NewCertPool()
	pool.AddCert(pair.Leaf)
	config := &tls.Config{Certificates: []tls.Certificate{pair}, RootCAs: pool, ClientCAs: pool, ClientAuth: tls.RequireAndVerifyClientCert}

	var credentials []byte
	s := Start(t, func(options *server.Options) {
		options.TLSConfig, options.TLSVerify = config, true
		credentials = addOperator(t, options)
	})
	s.Files = map[string][]byte{"creds": credentials, "ca.crt": certificate, "tls.crt": certificate, "tls.key": key}
	s.client = []nats.Option{nats.Secure(config.Clone()), nats.UserCredentialBytes(credentials)}
	return s
}

// Certificate returns one for 127.0.0.1 that is its own authority, and its key, in PEM.
func Certificate(t testing.TB) (certificate, key []byte) {
	public, private, err := ed25519.GenerateKey(nil)
	testkit.Must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}, IsCA: true, BasicConstraintsValid: true}
	certificate, err = x509.CreateCertificate(rand.Reader, template, template, public, private)
	testkit.Must(t, err)
	key, err = x509.MarshalPKCS8PrivateKey(private)
	testkit.Must(t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
}

// addOperator gives a server an account with JetStream, and returns the .creds file of a user of it.
func addOperator(t testing.TB, options *server.Options) []byte {
	create := func(kind nkeys.PrefixByte) (nkeys.KeyPair, string) {
		pair, err := nkeys.CreatePair(kind)
		testkit.Must(t, err)
		public, err := pair.PublicKey()
		testkit.Must(t, err)
		return pair, public
	}
	sign := func(claims jwt.Claims, issuer nkeys.KeyPair) string {
		token, err := claims.Encode(issuer)
		testkit.Must(t, err)
		return token
	}
	operator, operatorID := create(nkeys.PrefixByteOperator)
	_, systemID := create(nkeys.PrefixByteAccount)
	account, accountID := create(nkeys.PrefixByteAccount)
	user, userID := create(nkeys.PrefixByteUser)

	claims := jwt.NewAccountClaims(accountID)
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: -1, DiskStorage: -1, Streams: -1, Consumer: -1}
	accounts := &server.MemAccResolver{}
	testkit.Must(t, accounts.Store(accountID, sign(claims, operator)))
	testkit.Must(t, accounts.Store(systemID, sign(jwt.NewAccountClaims(systemID), operator)))
	options.TrustedKeys, options.SystemAccount, options.AccountResolver = []string{operatorID}, systemID, accounts

	seed, err := user.Seed()
	testkit.Must(t, err)
	credentials, err := jwt.FormatUserConfig(sign(jwt.NewUserClaims(userID), account), seed)
	testkit.Must(t, err)
	return credentials
}
