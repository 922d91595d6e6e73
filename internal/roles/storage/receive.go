package storage

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/store"
)

// receive puts on the shelf what fill writes, under the ID that it returns, unless it fails.
func (s *Storage) receive(ctx context.Context, fill func(io.Writer) (id string, err error)) (string, error) {
	spool, err := os.CreateTemp(s.config.Spool, "")
	if err != nil {
		return "", cannotWrite(err)
	}
	defer func() { _, _ = spool.Close(), os.Remove(spool.Name()) }() // The shelf may have moved it.
	id, err := fill(spool)
	if local, ok := errors.AsType[*fs.PathError](err); ok && local.Path == spool.Name() {
		return "", cannotWrite(local)
	} else if err != nil {
		return "", err
	}
	defer s.ledger.hold(id)()
	if err := s.config.Shelf.Put(ctx, id, spool); err != nil {
		return "", s.unusable(err)
	}
	return id, nil
}

// upload stores content. The size and the ID that the sender states are checked, if there are any.
func (s *Storage) upload(ctx context.Context, content io.Reader, statedSize int64, statedID string) (entry depot.Entry, err error) {
	if statedSize > s.config.MaxSize {
		return entry, s.tooLarge()
	}
	entry.ID, err = s.receive(ctx, func(spool io.Writer) (string, error) {
		digest := sha256.New()
		size, err := io.Copy(io.MultiWriter(spool, digest), io.LimitReader(content, s.config.MaxSize+1))
		id := hex.EncodeToString(digest.Sum(nil))
		switch _, local := errors.AsType[*fs.PathError](err); {
		case local:
			return "", err
		case err != nil:
			return "", store.BadRequestf("the upload was cut off after %d bytes (%v); send it again", size, err)
		case size > s.config.MaxSize:
			return "", s.tooLarge()
		case size == 0:
			return "", store.BadRequestf("the upload is empty")
		case statedSize > 0 && size != statedSize:
			return "", store.BadRequestf("the upload has %d bytes, not the stated %d; send it again", size, statedSize)
		case statedID != "" && id != statedID:
			return "", store.BadRequestf("the upload has checksum %s, not the stated %.64s; if the file changed meanwhile, send it again", id, statedID)
		}
		entry.Size = size
		return id, nil
	})
	return entry, err
}

func (s *Storage) tooLarge() error {
	return store.Errorf(http.StatusRequestEntityTooLarge, metav1.StatusReasonRequestEntityTooLarge,
		"the archive is larger than the limit of %s; leave out files that the function does not need, or raise the storage role's --max-archive-size",
		depot.FormatSize(s.config.MaxSize))
}

func cannotWrite(cause error) error {
	return store.Errorf(http.StatusInsufficientStorage, metav1.StatusReasonInternalError,
		"the storage role cannot write the archive: %v; make room in its data directory, or on its volume", cause)
}
