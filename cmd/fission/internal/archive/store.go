package archive

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/types"
)

// Store is the platform's archives, as a command sees them.
type Store struct {
	archives depot.Archives
	// terminal is where a person watches transfers. It is nil if none does.
	terminal io.Writer
}

// StoreOf returns the store of a call's server.
func StoreOf(call *command.Call) Store {
	store := Store{archives: depot.Archives{Listener: call.Platform}}
	if call.Terminal && call.Flags.Int("verbosity") >= 1 {
		store.terminal = call.Err
	}
	return store
}

// upload sends content, unless the store has it.
func (s Store) upload(ctx context.Context, code content) error {
	if kept, err := s.archives.Keep(ctx, code.sum); kept || err != nil {
		if kept && s.terminal != nil {
			fmt.Fprintf(s.terminal, "The archive (%s) is stored already.\n", depot.FormatSize(code.size))
		}
		return err
	}
	watched := newProgress(s.terminal, "Uploading", code.reader(), code.size)
	defer watched.finish()
	_, err := s.archives.Upload(ctx, watched, code.size, code.sum)
	return err
}

// require fails unless an archive is stored.
func (s Store) require(ctx context.Context, id string) error {
	kept, err := s.archives.Keep(ctx, id)
	if err == nil && !kept {
		return fmt.Errorf("archive %s is not stored; if nothing used it, it has been pruned, so upload it again", id)
	}
	return err
}

// Copy writes out the content of an archive that is not empty. It fails if that is not what the
// checksum says.
func (s Store) Copy(ctx context.Context, out io.Writer, code types.Archive) error {
	switch {
	case len(code.Literal) > 0:
		_, err := out.Write(code.Literal)
		return err
	case code.URL == "":
		return fmt.Errorf("the archive is the image %s; fetch it with a registry client", code.OCI.Image)
	}
	id, outside, err := depot.Locate(code)
	if err != nil {
		return err
	}
	if id != "" { // The store's copy of an outside archive is what runs, and the URL may have gone.
		stored, size, err := s.archives.Open(ctx, id)
		if err == nil {
			return errors.Join(s.copyStored(ctx, out, stored, size, id), stored.Close())
		} else if outside == "" {
			return err
		}
	}
	downloaded, err := download(ctx, outside, id)
	if err != nil {
		return err
	}
	defer downloaded.close()
	_, err = io.Copy(interruptible{ctx, out}, downloaded.reader())
	return err
}

func (s Store) copyStored(ctx context.Context, out io.Writer, stored io.Reader, size int64, id string) error {
	watched := newProgress(s.terminal, "Downloading", stored, size)
	defer watched.finish()
	sum, err := copyAndSum(ctx, out, watched)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the download of archive %s was cut off; try again", id)
	case err == nil && sum != id:
		return fmt.Errorf("the download has checksum %s, not %s; try again", sum, id)
	}
	return err
}

// Save is Copy to a file, which is replaced only by a whole archive. An empty path, or "-", means out.
func (s Store) Save(ctx context.Context, out io.Writer, path string, code types.Archive) error {
	if path == "" || path == "-" {
		s.terminal = nil // A bar would run into the content.
		return s.Copy(ctx, out, code)
	}
	draft, flags := filepath.Join(filepath.Dir(path), ".fission-"+rand.Text()), os.O_EXCL
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() { // Such as /dev/stdout.
		draft, flags = path, os.O_TRUNC
	}
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|flags, 0o666)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write %s: %w", path, failure.Err)
	}
	if err = errors.Join(s.Copy(ctx, file, code), file.Close()); draft == path {
		return err
	} else if err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	return os.Rename(draft, path)
}
