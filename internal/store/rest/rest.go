// Package rest is the client of the apiserver's REST API: a store backend, and the calls that
// concern the running platform.
package rest

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/tokens"
	"example.com/fission-bundle/internal/wire"
)

// Client calls one listener of the platform, with a token.
type Client struct {
	base  string
	token *tokens.Ring
	http  *http.Client
}

// New returns a client of the listener at address, which is a URL or a host and port.
func New(address, token string) (*Client, error) { return Bearing(address, tokens.Of(token)) }

// Bearing is New for a token that may be rotated.
func Bearing(address string, token *tokens.Ring) (*Client, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	if u, err := url.Parse(address); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, fmt.Errorf("%q is not a server's address; write one such as http://127.0.0.1:8880", address)
	}
	return over(strings.TrimRight(address, "/"), token, &http.Transport{Proxy: http.ProxyFromEnvironment}), nil
}

// Direct returns a client of the listener at a pod's host and port, which no proxy leads to.
func Direct(address string, token *tokens.Ring) *Client {
	return over("http://"+address, token, &http.Transport{})
}

func over(base string, token *tokens.Ring, transport *http.Transport) *Client {
	transport.MaxIdleConnsPerHost = 16
	transport.IdleConnTimeout = 90 * time.Second // Before the server hangs up, which could cut off a write.
	transport.ExpectContinueTimeout = 10 * time.Second
	// A function's reply is shown as it is: neither unpacked nor followed.
	transport.DisableCompression = true
	return &Client{base: base, token: token, http: &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// DialWith makes the client connect with dial, whatever its address, and through no proxy. Call it
// before the client is used.
func (c *Client) DialWith(dial func(context.Context) (net.Conn, error)) {
	transport := c.http.Transport.(*http.Transport)
	transport.Proxy = nil
	transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) }
}

// SecureWith sets how the client checks the certificate of an https address. Call it before the client is used.
func (c *Client) SecureWith(config *tls.Config) {
	c.http.Transport.(*http.Transport).TLSClientConfig = config
}

// Trust makes the client believe the authorities in a PEM file, in place of the system's.
func (c *Client) Trust(caFile string) error {
	if !strings.HasPrefix(c.base, "https://") {
		return fmt.Errorf("%s has no certificate to check; begin its address with https://", c.base)
	}
	content, err := os.ReadFile(caFile)
	if err != nil {
		return err
	}
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM(content) {
		return fmt.Errorf("%s holds no certificate in PEM", caFile)
	}
	c.SecureWith(&tls.Config{RootCAs: authorities})
	return nil
}

// URL is the address that the client calls.
func (c *Client) URL() string { return c.base }

// Close closes the connections that are kept for reuse.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Request is a call whose reply is JSON.
type Request struct {
	Method string
	// Path is already escaped.
	Path   string
	Query  url.Values
	Header http.Header
	// Body is sent as JSON, unless it is nil.
	Body any
	// Content is streamed in place of a Body. Its Size is zero if that is not known.
	Content io.Reader
	Size    int64
}

// Open makes a call and returns its reply, whose body the caller closes. A reply that reports a
// failure becomes an apimachinery error.
func (c *Client) Open(ctx context.Context, call Request) (*http.Response, error) {
	var body io.Reader
	if call.Body != nil {
		data, err := json.Marshal(call.Body)
		if err != nil {
			return nil, err
		}
		body = bytes.NewReader(data)
	}
	request, err := http.NewRequestWithContext(ctx, call.Method, c.base+call.Path, body)
	if err != nil {
		return nil, err
	}
	request.URL.RawQuery = call.Query.Encode()
	if call.Header != nil {
		request.Header = call.Header.Clone()
	}
	request.Header.Set("Content-Type", "application/json")
	if call.Content != nil {
		request.Body, request.ContentLength = io.NopCloser(call.Content), call.Size
		request.Header.Set("Content-Type", "application/octet-stream")
		request.Header.Set("Expect", "100-continue") // A refusal then comes before the content is sent.
	}
	request.Header.Set("Prefer", wire.PreferObject)
	reply, err := c.send(request)
	if err == nil && reply.StatusCode >= http.StatusMultipleChoices {
		return nil, failure(reply)
	}
	return reply, err
}

// Do makes a call and decodes its reply, if it has one, into result, unless that is nil.
func (c *Client) Do(ctx context.Context, call Request, result any) (http.Header, error) {
	reply, err := c.Open(ctx, call)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	if result == nil || reply.StatusCode == http.StatusNoContent {
		return reply.Header, nil
	}
	if err := json.NewDecoder(reply.Body).Decode(result); err != nil {
		return nil, fmt.Errorf("%s does not answer as an apiserver does: %w", c.base, err)
	}
	return reply.Header, nil
}

func (c *Client) send(request *http.Request) (*http.Response, error) {
	request.Header.Set("Authorization", "Bearer "+c.token.Current())
	reply, err := c.http.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("cannot reach %s: %w", c.base, withURL.Err)
	}
	return reply, err
}

// ForeignReply is the error for a refusal that does not have the form of the platform's.
type ForeignReply struct{ error }

// failure reads and closes a reply, and returns the error that it reports.
func failure(reply *http.Response) error {
	defer reply.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(reply.Body, 64<<10)) // The status alone is still worth reporting.
	message := strings.TrimSpace(string(text))
	reason := metav1.StatusReason(reply.Header.Get(wire.HeaderReason))
	if reason == "" {
		// Something else answered. Its 404, say, must not pass for a missing object.
		return ForeignReply{fmt.Errorf("%s answered %s, and not as an apiserver does: %.200s", reply.Request.URL.Host, reply.Status, message)}
	}
	return store.Errorf(reply.StatusCode, reason, "%s", message)
}
