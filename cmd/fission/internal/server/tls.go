package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"slices"

	"example.com/fission-bundle/internal/datadir"
)

// pinnedTo accepts only a certificate that connection.json names at the time. That one need not
// be for 127.0.0.1, nor from a known authority.
func pinnedTo(dir datadir.Dir) *tls.Config {
	return &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error {
		local, err := announced(dir)
		if err == nil && !slices.Contains(local.Certificates, datadir.Fingerprint(state.PeerCertificates[0])) {
			return fmt.Errorf("its certificate is not the one in connection.json in %s, so that file is stale; start its fission-bundle again", dir)
		}
		return err
	}}
}

// ExplainCertificate adds the remedy to an error that came of a certificate that is not trusted.
func ExplainCertificate(err error) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("%w\nUse a name that the certificate is for, and give its authority with --ca-file or FISSION_CA_FILE", err)
	}
	return err
}
