package bundle

import (
	"os"

	"example.com/fission-bundle/internal/broker"
	"example.com/fission-bundle/internal/broker/external"
)

// NATS locates a server of the user's own, which has JetStream. Its files are read for each connection.
type NATS struct {
	// URL is nats://HOST:PORT or tls://HOST:PORT, or several with commas between them. Each may have
	// USER:PASSWORD@ or TOKEN@ before its host.
	URL string
	// CredentialsFile, if set, holds a user's JWT and seed, or an NKey seed alone.
	CredentialsFile string
	// CAFile, if set, holds the authorities to trust in place of the system's.
	CAFile string
	// CertFile and KeyFile, if set, hold a client certificate and its key.
	CertFile, KeyFile string
}

func (n *NATS) address() (broker.Address, error) {
	file := func(flag, path string) *external.File {
		if path == "" {
			return nil
		}
		return &external.File{Name: flag, Read: func() ([]byte, error) { return os.ReadFile(path) }}
	}
	return external.Server{
		URL: n.URL, URLName: "--nats-url",
		Credentials: file("--nats-creds-file", n.CredentialsFile), CA: file("--nats-ca-file", n.CAFile),
		Certificate: file("--nats-cert-file", n.CertFile), Key: file("--nats-key-file", n.KeyFile),
	}.Address()
}
