// Package depot is the store of archives, addressed by SHA-256.
package depot

import (
	"context"
	"errors"
	"io"

	"example.com/fission-bundle/types"
)

// Client calls the storage role.
type Client struct{}

// Link turns an archive with a URL into one whose URL a fetcher can get with no other credential.
// It does not wait. The checksum is filled in wherever it is known.
func (c *Client) Link(types.Archive) (types.Archive, error) {
	return types.Archive{}, errors.ErrUnsupported
}

// Put stores content, and returns the archive that refers to it.
func (c *Client) Put(context.Context, io.Reader) (types.Archive, error) {
	return types.Archive{}, errors.ErrUnsupported
}
