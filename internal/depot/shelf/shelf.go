// Package shelf is where the storage role keeps archives: in a directory, or in an S3 bucket.
package shelf

import (
	"context"
	"io"
	"os"

	"example.com/fission-bundle/internal/depot"
)

const (
	// Folder holds the archives, each under its ID. Another layout gets another name.
	Folder = "v1/sha256"
	// newerMark, and its number, is an object that a later layout puts beside its folder in a bucket, to
	// keep this release away. In a directory, the data directory's format does that.
	newerMark = "fission-format-"
)

// Shelf holds archives by their IDs, which its caller has checked. One that is not there is an
// [io/fs.ErrNotExist]; a shelf that is not there is not.
type Shelf interface {
	// Put keeps a file, durably by the time it returns, and whole or not at all. It may move the file.
	Put(ctx context.Context, id string, file *os.File) error
	// Open returns the content, which the caller closes, and its size.
	Open(ctx context.Context, id string) (io.ReadCloser, int64, error)
	Stat(ctx context.Context, id string) (depot.Entry, error)
	// List is in the order of the IDs. It leaves out whatever is not an archive.
	List(ctx context.Context) ([]depot.Entry, error)
	// Remove does not mind if the archive is gone already.
	Remove(ctx context.Context, id string) error
	// Check fails if the shelf cannot be reached.
	Check(ctx context.Context) error
	// String says where the shelf is.
	String() string
}
