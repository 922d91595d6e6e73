package archive

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"example.com/fission-bundle/types"
)

const (
	// storagePatience allows for the storage role to restart.
	storagePatience = 30 * time.Second
	retryInterval   = 250 * time.Millisecond
)

// Obtain writes an archive at a path: a zip as a directory, unless it is to be kept as it is, and
// anything else as a file. The archive is a literal, or has a URL of the storage role.
func Obtain(ctx context.Context, archive types.Archive, path string, keep bool) error {
	if archive.URL == "" {
		sum := sha256.Sum256(archive.Literal)
		if err := verify(archive, sum[:]); err != nil {
			return err
		}
		if IsZip(archive.Literal) && !keep {
			return Unpack(ctx, bytes.NewReader(archive.Literal), int64(len(archive.Literal)), path)
		}
		return os.WriteFile(path, archive.Literal, 0o755)
	}

	// A zip is read from its end, so it has to be on disk first.
	spool, err := os.OpenFile(path+".download", os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o755)
	if err != nil {
		return err
	}
	defer func() { _, _ = spool.Close(), os.Remove(spool.Name()) }() // It may have been renamed.
	size, err := downloadPatiently(ctx, archive, spool)
	if err != nil {
		return err
	}
	start := make([]byte, SignatureSize)
	if n, _ := spool.ReadAt(start, 0); IsZip(start[:n]) && !keep {
		return Unpack(ctx, spool, size, path)
	}
	return os.Rename(spool.Name(), path)
}

func verify(archive types.Archive, sum []byte) error {
	if stated := archive.Checksum.Sum; stated != "" && !strings.EqualFold(hex.EncodeToString(sum), stated) {
		return fmt.Errorf("the archive has checksum %x, not the stated %s; correct or remove the checksum", sum, stated)
	}
	return nil
}

// outage is a failure to reach the storage role, which may pass.
type outage struct{ error }

func downloadPatiently(ctx context.Context, archive types.Archive, spool *os.File) (int64, error) {
	for deadline := time.Now().Add(storagePatience); ; {
		size, err := download(ctx, archive, spool)
		if ctx.Err() != nil {
			return 0, context.Cause(ctx)
		}
		if _, passing := errors.AsType[outage](err); !passing {
			return size, err
		} else if time.Now().After(deadline) {
			return 0, fmt.Errorf("cannot get the archive from the storage role: %w; see: fission check", err)
		}
		select {
		case <-time.After(retryInterval):
		case <-ctx.Done():
		}
	}
}

func download(ctx context.Context, archive types.Archive, spool *os.File) (int64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, archive.URL, nil)
	if err != nil {
		return 0, errors.New("the archive's link is malformed")
	}
	// No proxy, and no redirect: the link leads straight to the storage role.
	reply, err := (&http.Transport{DisableKeepAlives: true, DisableCompression: true}).RoundTrip(request)
	if err != nil {
		return 0, outage{err}
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(reply.Body, 4<<10)) // A part is better than none.
		if err = errors.New(strings.TrimSpace(string(text))); reply.StatusCode == http.StatusServiceUnavailable {
			err = outage{err}
		}
		return 0, err
	}
	if err := spool.Truncate(0); err != nil {
		return 0, err
	}
	sum := sha256.New()
	size, err := io.Copy(io.MultiWriter(io.NewOffsetWriter(spool, 0), sum), reply.Body)
	if _, local := errors.AsType[*os.PathError](err); local {
		return 0, err
	} else if err != nil {
		return 0, outage{err}
	}
	return size, verify(archive, sum.Sum(nil))
}
