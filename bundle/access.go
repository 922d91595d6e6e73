package bundle

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/login"
)

// Access secures the apiserver and the router's public listener. Its files, but for the
// authorities, are read again when they change.
type Access struct {
	// With a certificate chain and its key, both in PEM, that listener speaks TLS and nothing else.
	APIServerCertFile, APIServerKeyFile string
	RouterCertFile, RouterKeyFile       string
	// APIServerCAFile has the authorities of the certificate at [Config.APIServerURL]. The system's are used if it is empty.
	APIServerCAFile string
	// RouterLoginFile has lines of USERNAME:PASSWORD. With it, routes need a token from POST /auth/login.
	RouterLoginFile string
	// RouterLoginLifetime is how long such a token lasts: 2 minutes by default.
	RouterLoginLifetime time.Duration
}

func (c *Config) checkAccess(refuse func(fault bool, format string, args ...any)) {
	a := c.Access
	for _, pair := range []struct {
		role      Role
		cert, key string
	}{{APIServer, a.APIServerCertFile, a.APIServerKeyFile}, {Router, a.RouterCertFile, a.RouterKeyFile}} {
		refuse((pair.cert == "") != (pair.key == ""), "for TLS, give both --%[1]s-cert-file and --%[1]s-key-file", pair.role)
		refuse(pair.cert != "" && !c.runs(pair.role), "--%[1]s-cert-file is for the %[1]s role; add --%[1]s, or leave it out", pair.role)
	}
	refuse(a.APIServerCAFile != "" && c.APIServerURL == "", "--apiserver-ca-file is for roles that reach an apiserver by --apiserver-url; leave it out")
	refuse(a.RouterLoginFile != "" && !c.runs(Router), "--router-login-file is for the router role; add --router, or leave it out")
	refuse(a.RouterLoginLifetime != 0 && a.RouterLoginFile == "", "--router-login-lifetime is for the router's login; turn that on with --router-login-file")
	refuse(a.RouterLoginLifetime != 0 && a.RouterLoginLifetime < time.Second, "--router-login-lifetime must be at least 1s")
}

// secretFiles are those that functions must not see.
func (c *Config) secretFiles() []string {
	return []string{c.TokenFile, c.AdminTokenFile, c.Access.APIServerKeyFile, c.Access.RouterKeyFile, c.Access.RouterLoginFile}
}

// certificate is a listener's, as its files last had it.
type certificate struct {
	serving atomic.Pointer[tls.Certificate]
	// fingerprints are those of the latest and of the one before, with which a handshake may be under way.
	fingerprints atomic.Pointer[[]string]
}

// followCertificate returns nil if there are no files.
func (b *bundle) followCertificate(role Role, certFile, keyFile string) (*certificate, error) {
	if certFile == "" {
		return nil, nil
	}
	c := new(certificate)
	err := b.follow(func(contents [][]byte) error {
		pair, err := parsePair(contents[0], contents[1])
		if err != nil {
			return err
		}
		fingerprints, previous := []string{datadir.Fingerprint(pair.Leaf)}, c.serving.Load()
		if previous != nil {
			fingerprints = append(fingerprints, datadir.Fingerprint(previous.Leaf))
		}
		if end := pair.Leaf.NotAfter; time.Now().After(end) && previous != nil {
			return fmt.Errorf("the certificate expired on %s", end.Format(time.DateOnly))
		} else if time.Now().After(end) { // Triggers need none, and a renewal is picked up.
			b.Log.Warn("the certificate has expired; renew it", "file", certFile)
		}
		c.fingerprints.Store(&fingerprints)
		b.reannounce() // Before any caller can meet it.
		c.serving.Store(&pair)
		return nil
	}, certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("--%[1]s-cert-file and --%[1]s-key-file: %[2]w", role, err)
	}
	return c, nil
}

func parsePair(chain, key []byte) (tls.Certificate, error) {
	if bytes.Count(chain, []byte("-----BEGIN")) != bytes.Count(chain, []byte("-----END")) { // X509KeyPair skips such a block.
		return tls.Certificate{}, errors.New("the certificate chain is cut off")
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return pair, fmt.Errorf("they are not a certificate and its key, in PEM: %w", err)
	}
	return pair, nil
}

// config is nil for a nil certificate.
func (c *certificate) config() *tls.Config {
	if c == nil {
		return nil
	}
	return &tls.Config{
		MinVersion:     tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return c.serving.Load(), nil },
	}
}

// followLogin returns nil if the router is to have none.
func (b *bundle) followLogin() (*login.Accounts, error) {
	if b.Access.RouterLoginFile == "" {
		return nil, nil
	}
	accounts := &login.Accounts{Key: b.roleToken, Lifetime: cmp.Or(b.Access.RouterLoginLifetime, 2*time.Minute)}
	if err := b.follow(func(contents [][]byte) error { return accounts.Read(contents[0]) }, b.Access.RouterLoginFile); err != nil {
		return nil, fmt.Errorf("--router-login-file: %w", err)
	}
	return accounts, nil
}
