package datadir

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

const connectionFile = "connection.json"

// ErrNewerConnection is the error for a connection.json whose "format" is above 1. That of 1 has no such field.
var ErrNewerConnection = errors.New("this fission knows only format 1; use the fission of the bundle's own release")

// Connection is how a client finds the bundle that is serving from a data directory.
type Connection struct {
	APIServer string `json:"apiserver"`
	Router    string `json:"router"`
	Token     string `json:"token"`
	// Certificates are the fingerprints of those that the apiserver may show, if it speaks TLS.
	Certificates []string `json:"certificates,omitempty"`
}

// Fingerprint is the SHA-256 of a certificate, in hexadecimal.
func Fingerprint(certificate *x509.Certificate) string {
	return fmt.Sprintf("%x", sha256.Sum256(certificate.Raw))
}

// Announce writes connection.json.
func (d Dir) Announce(connection Connection) error {
	data, err := json.MarshalIndent(connection, "", "  ")
	if err != nil {
		return err
	}
	return d.replace(connectionFile, append(data, '\n'))
}

// Withdraw removes connection.json, if it is there.
func (d Dir) Withdraw() error {
	if err := os.Remove(d.file(connectionFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Connection reads connection.json. The error is fs.ErrNotExist if no bundle has announced itself.
// A bundle that was killed leaves the file behind.
func (d Dir) Connection() (Connection, error) {
	var connection Connection
	data, err := os.ReadFile(d.file(connectionFile))
	if err != nil {
		return connection, err
	}
	var stated struct{ Format int }
	if json.Unmarshal(data, &stated) == nil && stated.Format > 1 {
		return connection, fmt.Errorf("%s has format %d, and %w", d.file(connectionFile), stated.Format, ErrNewerConnection)
	}
	if err := json.Unmarshal(data, &connection); err != nil {
		return connection, fmt.Errorf("%s is damaged; restart fission-bundle to write it again: %w", d.file(connectionFile), err)
	}
	return connection, nil
}
