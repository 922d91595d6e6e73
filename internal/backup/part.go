package backup

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/store"
)

// What the storage role's internal listener serves for a backup.
const (
	HoldPath   = "/storage/v1/backup/hold"
	QueuesPath = "/storage/v1/backup/queues"
	LogsPath   = "/storage/v1/backup/logs"
)

// headerOmitted, on the reply that holds the archives, says where each absent part is kept instead.
const headerOmitted = "X-Fission-Backup-Omitted"

// Part is something that is copied aside before it is sent, so that a slow reader holds up no writer.
type Part struct {
	name    string
	staging string
	copyTo  func(ctx context.Context, to datadir.Dir) error
	busy    sync.Mutex
}

// NewPart removes what a crash left of an earlier copy. copyTo writes the part to where another data
// directory would have it.
func NewPart(dir datadir.Dir, name string, copyTo func(ctx context.Context, to datadir.Dir) error) *Part {
	p := &Part{name: name, staging: filepath.Join(dir.Staging(), name), copyTo: copyTo}
	_ = os.RemoveAll(p.staging) // If it cannot go, the next backup says so.
	return p
}

// stage makes the copy, which lasts until discard is called.
func (p *Part) stage(ctx context.Context) (discard func(), err error) {
	if !p.busy.TryLock() {
		return nil, store.Errorf(http.StatusConflict, metav1.StatusReasonConflict, "another backup is being taken; try again when it has ended")
	}
	discard = func() {
		_ = os.RemoveAll(p.staging) // As above.
		p.busy.Unlock()
	}
	if err = errors.Join(os.RemoveAll(p.staging), os.MkdirAll(p.staging, 0o700)); err == nil {
		err = p.copyTo(ctx, datadir.Dir(p.staging))
	}
	if err == nil {
		return discard, nil
	}
	discard()
	if datadir.Full(err) {
		return nil, store.Errorf(http.StatusInsufficientStorage, metav1.StatusReasonInternalError,
			"the data directory's disk has no room for a working copy of the %s; make room there, or stop the bundle and copy the directory", p.name)
	}
	return nil, httpapi.Unavailablef("cannot copy the %s: %v", p.name, err)
}

// Serve answers with a tar of the part. The reply begins once the copy has been made.
func (p *Part) Serve(w http.ResponseWriter, r *http.Request) error {
	discard, err := p.stage(r.Context())
	if err != nil {
		return err
	}
	defer discard()
	w.Header().Set("Content-Type", "application/x-tar")
	files := tar.NewWriter(w)
	if files.AddFS(os.DirFS(p.staging)) != nil || files.Close() != nil {
		panic(http.ErrAbortHandler)
	}
	return nil
}

// Absent stands in for a part that is not in the data directory.
func Absent(w http.ResponseWriter, _ *http.Request) error {
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// Hold keeps every archive for as long as its caller stays. The reply begins once that is so, and
// has a note on each part that is absent.
func Hold(keepAll func() (release func()), omitted []string, stopping <-chan struct{}) httpapi.Func {
	return func(w http.ResponseWriter, r *http.Request) error {
		defer keepAll()()
		w.Header()[headerOmitted] = omitted
		if err := http.NewResponseController(w).Flush(); err != nil {
			return err
		}
		select {
		case <-r.Context().Done():
		case <-stopping:
		}
		return nil
	}
}

// addPart copies what [Part.Serve] sends, to its end, by when the working copy is gone.
func (w *writer) addPart(reply io.Reader) error {
	err := w.addTar(reply)
	if err == nil {
		_, err = io.Copy(io.Discard, reply)
	}
	if err != nil {
		return fmt.Errorf("the storage role broke off: %w", err)
	}
	return nil
}

func (w *writer) addTar(from io.Reader) error {
	for files := tar.NewReader(from); ; {
		entry, err := files.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := w.put(entry, files); err != nil {
			return fmt.Errorf("%s: %w", entry.Name, err)
		}
	}
}
