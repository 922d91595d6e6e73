package influx

import (
	"bytes"
	"cmp"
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

	"example.com/fission-bundle/internal/logs/logdb"
)

const (
	database = "fissionFunctionLog"

	// answerTimeout is for the headers of a reply, which InfluxDB sends before it runs a query.
	answerTimeout = 10 * time.Second
	callTimeout   = time.Minute
)

var (
	errNoDatabase = errors.New("database not found")
	// errRefused marks a request that the server has dealt with, and would not accept if it came again.
	errRefused = errors.New("refused")
)

// Config says where the server is.
type Config struct {
	// URL may end in /query, as Fission's does.
	URL                string
	Username, Password string
	// CAFile may be empty.
	CAFile string
}

// client speaks InfluxDB's HTTP API. The official one for 1.x is retired, and cannot be cancelled.
type client struct {
	Config
	base *url.URL
	http *http.Client
}

func newClient(config Config) (*client, error) {
	// No error quotes the URL, which may have a password in it.
	base, err := url.Parse(config.URL)
	switch {
	case err != nil || (base.Scheme != "http" && base.Scheme != "https") || base.Hostname() == "":
		return nil, errors.New("the URL of InfluxDB must look like http://HOST:8086")
	case base.User != nil || base.RawQuery != "":
		return nil, errors.New("the URL of InfluxDB must have no user or parameters; set INFLUXDB_USERNAME and INFLUXDB_PASSWORD")
	}
	base.Path, base.RawPath = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/query"), ""
	trust := &tls.Config{}
	if config.CAFile != "" {
		authorities, err := os.ReadFile(config.CAFile)
		if err != nil {
			return nil, fmt.Errorf("--influxdb-ca-file: %w", err)
		}
		if trust.RootCAs = x509.NewCertPool(); !trust.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("--influxdb-ca-file: %s has no certificate in PEM form", config.CAFile)
		}
	}
	return &client{config, base, &http.Client{
		Timeout:       callTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: answerTimeout}).DialContext,
			TLSClientConfig: trust, TLSHandshakeTimeout: answerTimeout, ResponseHeaderTimeout: answerTimeout,
			MaxIdleConnsPerHost: 16, IdleConnTimeout: 30 * time.Second, DisableCompression: true,
		},
	}}, nil
}

// params are the values of a query's $names.
type params map[string]any

// exec runs statements that give no rows.
func (c *client) exec(ctx context.Context, statements string, values params) error {
	return c.each(ctx, statements, values, func(*row) bool { return true })
}

// each gives next the rows of a query as they come, and abandons the query if that returns false.
func (c *client) each(ctx context.Context, query string, values params, next func(*row) bool) error {
	bound, err := json.Marshal(values)
	if err != nil {
		return err
	}
	form := url.Values{"q": {query}, "params": {string(bound)}, "epoch": {"ns"}, "chunked": {"true"}, "chunk_size": {"256"}}
	body, err := c.post(ctx, "query", "application/x-www-form-urlencoded", []byte(form.Encode()))
	if err != nil {
		return err
	}
	defer body.Close()
	chunks := json.NewDecoder(body)
	chunks.UseNumber()
	for first := true; ; first = false {
		var c chunk
		if err := chunks.Decode(&c); err == io.EOF && !first {
			return nil
		} else if err != nil {
			return &logdb.Error{Reason: "its reply is cut off, or is not that of InfluxDB 1.x", Cause: err}
		}
		if more, err := c.yield(next); !more {
			return err
		}
	}
}

// write stores points that are in the line protocol.
func (c *client) write(ctx context.Context, points []byte) error {
	body, err := c.post(ctx, "write", "text/plain", points)
	if err == nil {
		return body.Close()
	}
	// The operator's policy has kept out lines that it would remove at once. The others are stored.
	if strings.Contains(err.Error(), "partial write: points beyond retention policy") {
		return nil
	}
	return err
}

func (c *client) post(ctx context.Context, path, contentType string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.base.JoinPath(path).String()+"?db="+database, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", contentType)
	// Any of ours may be sent twice. With this it is, if the server has closed an idle connection.
	request.Header["Idempotency-Key"] = nil
	if c.Username != "" {
		request.SetBasicAuth(c.Username, c.Password)
	}
	reply, err := c.http.Do(request)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return nil, &logdb.Error{Reason: "its certificate is not trusted; check --influxdb-ca-file", Cause: err}
	} else if err != nil {
		return nil, &logdb.Error{Reason: "it does not answer", Cause: err}
	}
	if reply.StatusCode == http.StatusOK || reply.StatusCode == http.StatusNoContent {
		return reply.Body, nil
	}
	defer reply.Body.Close()
	var failure struct{ Error string }
	_ = json.NewDecoder(io.LimitReader(reply.Body, 1<<20)).Decode(&failure) // The status says enough without it.
	return nil, explain(reply.StatusCode, cmp.Or(failure.Error, reply.Status))
}

// explain gives the server's error a reason. Its own words may name users and files, or quote lines.
func explain(status int, message string) error {
	reason, cause := "it has failed; the storage role's log says why", fmt.Errorf("%.500s", message)
	switch {
	case strings.HasPrefix(message, errNoDatabase.Error()):
		reason, cause = "the database "+database+" has been dropped", errNoDatabase
	case status == http.StatusUnauthorized:
		reason = "it does not accept the user; check INFLUXDB_USERNAME and INFLUXDB_PASSWORD"
	case status == http.StatusForbidden:
		reason = "its user lacks a privilege; create the database " + database + ", and grant the user ALL on it"
	case status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge:
		reason, cause = "it refuses what it is sent; the storage role's log says why", fmt.Errorf("%w: %w", errRefused, cause)
	case status == http.StatusNotFound || status/100 == 3:
		reason = "its URL does not lead to InfluxDB 1.x; check --influxdb-url"
	}
	return &logdb.Error{Reason: reason, Cause: cause}
}
