// Package external turns the settings of a user's own NATS server into its address. No error or
// name that it makes holds a credential.
package external

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"example.com/fission-bundle/internal/broker"
)

// File is a setting that is read for each connection, so that it can be rotated.
type File struct {
	// Name is what errors call it.
	Name string
	Read func() ([]byte, error)
}

// Server is the settings. All but the URL may be left out.
type Server struct {
	// URL is one or more of a cluster's, with commas between them. URLName is what errors call it.
	URL, URLName string

	User, Password, Token string
	// Credentials is a user's JWT and seed, as nsc writes them, or an NKey seed alone.
	Credentials *File
	// CA, and Certificate with Key, are in PEM. Each makes TLS a must.
	CA, Certificate, Key *File
}

// Address checks the settings, and reads the files once.
func (s Server) Address() (broker.Address, error) {
	servers, err := withoutCredentials(s.URL)
	if err != nil {
		return broker.Address{}, fmt.Errorf("%s %w", s.URLName, err)
	}
	address := broker.Address{
		Name: "the NATS server at " + strings.Join(servers, ","), URL: s.URL,
		Options: []nats.Option{nats.UserInfo(s.User, s.Password), nats.Token(s.Token)},
	}
	for _, option := range []func() (nats.Option, error){s.signature, s.authorities, s.certificate} {
		if option, err := option(); err != nil {
			return broker.Address{}, err
		} else if option != nil {
			address.Options = append(address.Options, option)
		}
	}
	return address, nil
}

func (f *File) content() ([]byte, error) {
	content, err := f.Read()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name, err)
	}
	return content, nil
}

func (s Server) signature() (nats.Option, error) {
	if s.Credentials == nil {
		return nil, nil
	}
	sign := func(nonce []byte) ([]byte, error) {
		_, pair, err := s.identity()
		if err != nil {
			return nil, err
		}
		return pair.Sign(nonce)
	}
	jwt, pair, err := s.identity()
	switch {
	case err != nil:
		return nil, err
	case jwt != "":
		return nats.UserJWT(func() (string, error) {
			jwt, _, err := s.identity()
			return jwt, err
		}, sign), nil
	case strings.Contains(s.URL, "@"): // The client would send only the URL's.
		return nil, fmt.Errorf("%s and %s each have credentials; give one", s.URLName, s.Credentials.Name)
	}
	public, err := pair.PublicKey()
	return nats.Nkey(public, sign), err
}

// identity has no JWT if the file is a seed alone.
func (s Server) identity() (jwt string, pair nkeys.KeyPair, err error) {
	content, err := s.Credentials.content()
	if err != nil {
		return "", nil, err
	}
	if pair, err = nkeys.ParseDecoratedUserNKey(content); err != nil {
		return "", nil, fmt.Errorf("%s has no user's seed; give a .creds file, or an NKey seed that begins with SU", s.Credentials.Name)
	}
	// Where it finds no JWT, the parser returns the seed, which must never be sent.
	if jwt, _ = nkeys.ParseDecoratedJWT(content); !strings.HasPrefix(jwt, "eyJ") || strings.ContainsAny(jwt, " \n") {
		jwt = ""
	}
	return jwt, pair, nil
}

func (s Server) authorities() (nats.Option, error) {
	if s.CA == nil {
		return nil, nil
	}
	load := func() (*x509.CertPool, error) {
		content, err := s.CA.content()
		pool := x509.NewCertPool()
		if err == nil && !pool.AppendCertsFromPEM(content) {
			err = fmt.Errorf("%s has no certificate; give one in PEM", s.CA.Name)
		}
		return pool, err
	}
	_, err := load()
	return func(options *nats.Options) error {
		options.Secure, options.RootCAsCB = true, load
		return nil
	}, err
}

func (s Server) certificate() (nats.Option, error) {
	switch {
	case s.Certificate == nil && s.Key == nil:
		return nil, nil
	case s.Key == nil:
		return nil, fmt.Errorf("%s needs its private key; give that too", s.Certificate.Name)
	case s.Certificate == nil:
		return nil, fmt.Errorf("%s needs its certificate; give that too", s.Key.Name)
	}
	load := func() (tls.Certificate, error) {
		certificate, certificateErr := s.Certificate.content()
		key, keyErr := s.Key.content()
		if err := errors.Join(certificateErr, keyErr); err != nil {
			return tls.Certificate{}, err
		}
		pair, err := tls.X509KeyPair(certificate, key)
		if err != nil {
			err = fmt.Errorf("%s and %s are not a certificate and its key, in PEM: %w", s.Certificate.Name, s.Key.Name, err)
		}
		return pair, err
	}
	_, err := load()
	return func(options *nats.Options) error {
		options.Secure, options.TLSCertCB = true, load
		return nil
	}, err
}
