package depot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/tokens"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

const (
	// linkLifetime allows for a pod that is slow to start, and for clocks that differ.
	linkLifetime = time.Hour
	checkTimeout = 8 * time.Second
)

// Client is how another role calls the storage role. The zero Client knows of none, and says so.
type Client struct {
	// Listener is the storage role's internal one.
	Listener *rest.Client
	// LinkBase is the URL at which fetchers reach that listener. It is empty if they cannot.
	LinkBase string
	// Key seals links. It is the roles' token.
	Key *tokens.Ring
}

func errNoStorage() error {
	return httpapi.Unavailablef("archives above %d KiB, and those at a URL, need the storage role; start this role with --storage, or with --storage-url",
		types.MaxLiteralSize>>10)
}

// Link turns an archive with a URL into one whose URL a fetcher can get with no other credential.
// It does not wait. The checksum is filled in wherever it is known.
func (c *Client) Link(archive types.Archive) (types.Archive, error) {
	id, origin, err := Locate(archive)
	switch {
	case err != nil:
		return types.Archive{}, err
	case c.Listener == nil:
		return types.Archive{}, errNoStorage()
	case c.LinkBase == "":
		return types.Archive{}, errors.New("pods cannot reach the storage role on a loopback address; give it an --internal-addr that they can, such as :8890")
	}
	grant := Grant{ID: id, Origin: origin, Expires: time.Now().Add(linkLifetime)}
	link := types.Archive{Type: types.ArchiveURL, URL: c.LinkBase + LinksPath + "/" + grant.Seal(c.Key.Current())}
	if id != "" {
		link.Checksum = Stored(id).Checksum
	}
	return link, nil
}

// Put stores content, and returns the archive that refers to it.
func (c *Client) Put(ctx context.Context, content io.Reader) (types.Archive, error) {
	if c.Listener == nil {
		return types.Archive{}, errNoStorage()
	}
	entry, err := Archives{c.Listener}.Upload(ctx, content, 0, "")
	if err != nil {
		return types.Archive{}, fmt.Errorf("cannot store the archive: %w", err)
	}
	return Stored(entry.ID), nil
}

// Relay passes a request on to the storage role, and its reply back, holding neither.
func (c *Client) Relay(w http.ResponseWriter, r *http.Request) error {
	if c.Listener == nil {
		return errNoStorage()
	}
	if err := c.Listener.Relay(w, r); err != nil {
		return httpapi.Unavailablef("cannot reach the storage role at %s: %v; see: fission check", c.Listener.URL(), err)
	}
	return nil
}

// Check asks the storage role how it is.
func (c *Client) Check(ctx context.Context) (check wire.Check) {
	err := errNoStorage()
	if c.Listener != nil {
		ctx, cancel := context.WithTimeout(ctx, checkTimeout)
		defer cancel()
		_, err = c.Listener.Do(ctx, rest.Request{Method: http.MethodGet, Path: CheckPath}, &check)
	}
	if err != nil {
		return wire.Check{Name: "storage", Detail: err.Error()}
	}
	return check
}
