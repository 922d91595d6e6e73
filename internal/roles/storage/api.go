package storage

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/wire"
)

const checkTimeout = 5 * time.Second

// archiveFunc handles a request about one archive.
type archiveFunc func(w http.ResponseWriter, r *http.Request, id string) error

// Mount adds the role's routes: links to open, and all else to guarded, which must ask for a token.
func (s *Storage) Mount(open, guarded chi.Router) {
	handle := func(handler httpapi.Func) http.HandlerFunc { return httpapi.Handle(s.config.Log, handler) }
	one := func(handler archiveFunc) http.HandlerFunc {
		return handle(func(w http.ResponseWriter, r *http.Request) error {
			id := chi.URLParam(r, "id")
			if id == "" {
				id = r.URL.Query().Get("id")
			}
			if err := checkID(id); err != nil {
				return err
			}
			return handler(w, r, id)
		})
	}
	open.Get(depot.LinksPath+"/{grant}", handle(s.follow))
	guarded.Get(depot.CheckPath, handle(s.check))

	guarded.Get(depot.ArchivesPath, handle(s.list))
	guarded.Post(depot.ArchivesPath, handle(s.create))
	guarded.Get(depot.ArchivesPath+"/{id}", one(s.send))
	guarded.Head(depot.ArchivesPath+"/{id}", one(s.keep))
	guarded.Post(depot.ArchivesPath+"/{id}/keep", one(s.keep))
	guarded.Delete(depot.ArchivesPath+"/{id}", one(s.delete))

	guarded.Get(depot.FissionPath, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("id") {
			one(s.send)(w, r)
		} else {
			handle(s.listIDs)(w, r)
		}
	})
	guarded.Post(depot.FissionPath, handle(s.createFromForm))
	guarded.Head(depot.FissionPath, one(s.keep))
	guarded.Delete(depot.FissionPath, one(s.delete))
}

func (s *Storage) list(w http.ResponseWriter, r *http.Request) error {
	entries, err := s.config.Shelf.List(r.Context())
	if err != nil {
		return s.unusable(err)
	}
	users, err := s.references(r.Context())
	if err != nil {
		return httpapi.Unavailablef("%v", err)
	}
	for i := range entries {
		entries[i].UsedBy = users[entries[i].ID]
	}
	return httpapi.WriteJSON(w, http.StatusOK, entries)
}

func (s *Storage) create(w http.ResponseWriter, r *http.Request) error {
	entry, err := s.upload(r.Context(), r.Body, r.ContentLength, r.URL.Query().Get("id"))
	if err != nil {
		return err
	}
	return httpapi.WriteJSON(w, http.StatusCreated, entry)
}

// keep says that an archive is stored. Whoever asks may be about to refer to it, so asking starts
// its grace period afresh.
func (s *Storage) keep(w http.ResponseWriter, r *http.Request, id string) error {
	defer s.ledger.hold(id)()
	entry, err := s.config.Shelf.Stat(r.Context(), id)
	if err != nil {
		return s.explain(id, err)
	}
	if r.Method == http.MethodHead {
		describeContent(w, entry.Size)
		return nil
	}
	return httpapi.WriteJSON(w, http.StatusOK, entry)
}

func (s *Storage) delete(_ http.ResponseWriter, r *http.Request, id string) error {
	if _, err := s.config.Shelf.Stat(r.Context(), id); err != nil {
		return s.explain(id, err)
	}
	users, err := s.references(r.Context())
	if err != nil {
		return httpapi.Unavailablef("%v", err)
	} else if len(users[id]) > 0 {
		return store.Errorf(http.StatusConflict, metav1.StatusReasonConflict,
			"archive %s is used by %s; update or delete what uses it first", id, strings.Join(users[id], ", "))
	}
	err = s.ledger.removeIfIdle(id, time.Now(), 0, func() error { return s.remove(r.Context(), id) })
	if errors.Is(err, errBusy) {
		return store.Errorf(http.StatusConflict, metav1.StatusReasonConflict, "%v; try again when that is over", err)
	} else if err != nil {
		return s.unusable(err)
	}
	return nil
}

func (s *Storage) check(w http.ResponseWriter, r *http.Request) error {
	ctx, cancel := context.WithTimeout(r.Context(), checkTimeout)
	defer cancel()
	check := wire.Check{Name: "storage", Healthy: true, Detail: s.config.Shelf.String()}
	if err := s.config.Shelf.Check(ctx); err != nil {
		check.Healthy, check.Detail = false, s.unusable(err).Error()
	} else if datadir.LacksRoom(s.config.Spool) {
		check.Healthy, check.Detail = false, "the disk of its data directory is full; make room there, and it goes on by itself"
	} else if err := s.lastSweepFailure(); err != nil {
		check.Detail += fmt.Sprintf("; the last pruning was put off: %v", err)
	}
	return httpapi.WriteJSON(w, http.StatusOK, check)
}

func (s *Storage) lastSweepFailure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sweepFailure
}
