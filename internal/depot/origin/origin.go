// Package origin downloads archives from outside URLs, within limits.
package origin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"example.com/fission-bundle/internal/depot"
)

// The limits of a [Downloader] that sets none.
const (
	DefaultMaxSize = 2 << 30
	DefaultTimeout = 10 * time.Minute
)

const maxRedirects = 10

// ErrLimit is in the error of a download that is too large or too slow.
var ErrLimit = errors.New("the limit")

// Downloader gets what is at a URL. The zero Downloader has the default limits, and uses the
// network and the proxy settings of the process.
type Downloader struct {
	MaxSize int64
	// Timeout is for the whole of a download.
	Timeout time.Duration

	// Tests replace the network.
	proxy  func(*http.Request) (*url.URL, error)
	lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial   func(ctx context.Context, network, address string) (net.Conn, error)
}

// Download copies what is at a URL, and returns its SHA-256. That must be the stated one, unless
// none is stated. After an error, what has been written is not to be used.
func (d Downloader) Download(ctx context.Context, out io.Writer, address, stated string) (sum string, err error) {
	timeout := cmp.Or(d.Timeout, DefaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it takes longer than %w of %s", ErrLimit, timeout))
	defer cancel()
	digest := sha256.New()
	if err := d.copy(ctx, io.MultiWriter(out, digest), address); err != nil {
		if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err
		}
		return "", fmt.Errorf("cannot download %s: %w", Redact(address), cmp.Or(context.Cause(ctx), err))
	}
	if sum = hex.EncodeToString(digest.Sum(nil)); stated != "" && sum != stated {
		return "", fmt.Errorf("%s has checksum %s, not the stated %s; if the change is meant, give the package the new checksum", Redact(address), sum, stated)
	}
	return sum, nil
}

func (d Downloader) copy(ctx context.Context, out io.Writer, address string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return errors.New("it is malformed") // The cause would quote a part of it.
	}
	client := http.Client{Transport: d.guardedTransport(), CheckRedirect: checkRedirect}
	reply, err := client.Do(request)
	if err != nil && strings.Contains(err.Error(), "failed to parse Location header") {
		return errors.New("it redirects to a malformed URL") // The cause would quote it, query and all.
	} else if err != nil {
		return err
	}
	defer reply.Body.Close()
	limit := cmp.Or(d.MaxSize, DefaultMaxSize)
	tooLarge := fmt.Errorf("it is larger than %w of %s", ErrLimit, depot.FormatSize(limit))
	switch {
	case reply.StatusCode != http.StatusOK:
		return fmt.Errorf("the server answered %d %s", reply.StatusCode, http.StatusText(reply.StatusCode))
	case reply.ContentLength > limit:
		return tooLarge
	}
	size, err := io.Copy(out, io.LimitReader(reply.Body, limit+1))
	switch {
	case err != nil:
		return err
	case size > limit:
		return tooLarge
	case size == 0:
		return errors.New("it is empty")
	}
	return nil
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if len(earlier) > maxRedirects {
		return fmt.Errorf("it redirects more than %d times", maxRedirects)
	}
	next.Header.Del("Referer") // It would tell the next host the query.
	return nil
}

// Redact returns a URL without the parts that can hold credentials: the user and the query.
func Redact(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return "the URL"
	}
	return (&url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: parsed.Path}).String()
}
