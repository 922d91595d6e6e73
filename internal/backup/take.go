package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/version"
)

const (
	// Path is the apiserver's route.
	Path = "/v2/backup"
	// trailerFailure says why a backup that had begun was broken off.
	trailerFailure = "X-Fission-Backup-Failure"
)

// Platform is what the apiserver takes a backup of.
type Platform struct {
	// Resources is the store, and the credentials that lie beside it.
	Resources *Part
	// Storage is the storage role's internal listener, or nil if none is known.
	Storage *rest.Client
	// Shelf is the path of the archives' folder in a data directory.
	Shelf string
	// Omitted is what the apiserver knows to be kept elsewhere.
	Omitted []string
}

// Serve is the handler at [Path].
//
// The order makes the copy a state that a crash could have left. The queues come before the
// resources, so that no watch's position is ahead of the store. The archives come after both, and none
// is removed from start to end, so that all which the resources name are there.
//
// The storage role cuts off a reply that is left unread, so none may wait while the caller takes
// something else: the queues are sent first, and the logs are not asked for until it is their turn.
func (p *Platform) Serve(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	header := Header{Format: format, DataFormat: datadir.Format, Release: version.String(), Omitted: slices.Clone(p.Omitted)}
	var queues io.Reader = http.NoBody
	if p.Storage == nil {
		header.Omitted = append(header.Omitted, "archives, queues and logs, since the apiserver knows of no storage role")
	} else {
		hold, err := p.ask(ctx, HoldPath)
		if err != nil {
			return err
		}
		defer hold.Body.Close()
		header.Omitted = append(header.Omitted, hold.Header.Values(headerOmitted)...)
		reply, err := p.ask(ctx, QueuesPath)
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		queues = reply.Body
	}
	header.Taken = time.Now().UTC().Truncate(time.Second)
	discard, err := p.Resources.stage(ctx)
	if err != nil {
		return err
	}
	defer discard()
	var archives []depot.Entry
	if p.Storage != nil {
		if archives, err = (depot.Archives{Listener: p.Storage}).List(ctx); err != nil {
			return fromStorage(err)
		}
	}

	w.Header().Set("Content-Type", "application/gzip")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Trailer", trailerFailure)
	if err := p.write(ctx, w, header, queues, archives); err != nil {
		w.Header().Set(trailerFailure, err.Error())
	}
	return nil
}

func (p *Platform) ask(ctx context.Context, route string) (*http.Response, error) {
	reply, err := p.Storage.Open(ctx, rest.Request{Method: http.MethodGet, Path: route})
	if err != nil {
		return nil, fromStorage(err)
	}
	return reply, nil
}

func fromStorage(err error) error {
	if _, refused := errors.AsType[*apierrors.StatusError](err); !refused {
		return httpapi.Unavailablef("a backup needs the storage role: %v; see: fission check", err)
	}
	return err
}

func (p *Platform) write(ctx context.Context, to io.Writer, header Header, queues io.Reader, archives []depot.Entry) error {
	w, err := newWriter(to, header)
	if err != nil {
		return err
	}
	if err := w.addPart(queues); err != nil {
		return err
	}
	if err := w.files.AddFS(os.DirFS(p.Resources.staging)); err != nil {
		return err
	}
	if p.Storage != nil {
		logs, err := p.ask(ctx, LogsPath)
		if err != nil {
			return err
		}
		defer logs.Body.Close()
		if err := w.addPart(logs.Body); err != nil {
			return err
		}
	}
	for _, archive := range archives {
		content, size, err := depot.Archives{Listener: p.Storage}.Open(ctx, archive.ID)
		if err == nil {
			err = errors.Join(w.add(path.Join(p.Shelf, archive.ID), size, content), content.Close())
		}
		if err != nil {
			return fmt.Errorf("cannot read archive %s: %w", archive.ID, err)
		}
	}
	return w.finish()
}

// Download writes a backup of the apiserver's platform, and fails unless all that it wrote is whole.
func Download(ctx context.Context, apiserver *rest.Client, to io.Writer) (Header, error) {
	reply, err := apiserver.Open(ctx, rest.Request{Method: http.MethodGet, Path: Path})
	if err != nil {
		return Header{}, err
	}
	defer reply.Body.Close()
	saved := &noting{to: to}
	header, err := Verify(io.TeeReader(reply.Body, saved))
	if saved.err != nil {
		return header, saved.err
	} else if cause := reply.Trailer.Get(trailerFailure); cause != "" {
		return header, fmt.Errorf("the backup failed: %s; try again", cause)
	}
	return header, err
}

// noting remembers a failure to write, which a tee passes off as one to read.
type noting struct {
	to  io.Writer
	err error
}

func (n *noting) Write(data []byte) (written int, _ error) {
	written, n.err = n.to.Write(data)
	return written, n.err
}
