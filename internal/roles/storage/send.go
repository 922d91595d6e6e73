package storage

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"strconv"

	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/store"
)

// send replies with an archive. One that the shelf has damaged is cut short and discarded, so that
// the next upload or download replaces it.
func (s *Storage) send(w http.ResponseWriter, r *http.Request, id string) error {
	release := s.ledger.hold(id)
	content, size, err := s.config.Shelf.Open(r.Context(), id)
	if err != nil {
		release()
		return s.explain(id, err)
	}
	defer func() { _ = content.Close() }() // It was only read.
	describeContent(w, size)

	// The last byte is held back until the sum is known.
	digest := sha256.New()
	checked := io.TeeReader(content, digest)
	var last []byte
	if _, err = io.CopyN(w, checked, max(size-1, 0)); err == nil {
		last, err = io.ReadAll(checked)
	}
	if sum := hex.EncodeToString(digest.Sum(nil)); err == nil && sum != id {
		s.config.Log.Error("discarding a damaged archive", "id", id, "checksum", sum, "error", s.remove(r.Context(), id))
		err = fs.ErrInvalid
	}
	release() // Before the reader can act on having it all.
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	_, _ = w.Write(last) // A client that has left cannot be told.
	return nil
}

func describeContent(w http.ResponseWriter, size int64) {
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Content-Length", strconv.FormatInt(size, 10))
}

func checkID(id string) error {
	if !depot.IsID(id) {
		return store.BadRequestf("%.80q is not an archive's ID, which is its SHA-256 in 64 lower-case hexadecimal digits; see: fission archive list", id)
	}
	return nil
}

// explain turns what the shelf says about an archive into a reply.
func (s *Storage) explain(id string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return httpapi.NotFoundf("archive %s is not stored; upload its files again", id)
	}
	return s.unusable(err)
}

func (s *Storage) unusable(cause error) error {
	return httpapi.Unavailablef("cannot use the archives in %s: %v", s.config.Shelf, cause)
}
