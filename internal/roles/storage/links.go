package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/depot/origin"
	"example.com/fission-bundle/internal/store"
)

// follow serves the archive that a link grants.
func (s *Storage) follow(w http.ResponseWriter, r *http.Request) error {
	grant, err := depot.OpenGrant(chi.URLParam(r, "grant"), s.config.Key, time.Now())
	if err != nil {
		return store.Errorf(http.StatusForbidden, metav1.StatusReasonForbidden, "%v", err)
	}
	id := grant.ID
	if grant.Origin != "" {
		id, err = s.downloads.share(r.Context(), originKey(grant.ID, grant.Origin), func(ctx context.Context) (string, error) { return s.bringIn(ctx, grant) })
		if err != nil {
			return err
		}
	}
	return s.send(w, r, id)
}

// bringIn downloads an outside archive, unless that has been done and it is still stored.
func (s *Storage) bringIn(ctx context.Context, grant depot.Grant) (id string, err error) {
	if s.origins.has(grant) {
		defer s.ledger.hold(grant.ID)()
		if _, err := s.config.Shelf.Stat(ctx, grant.ID); err == nil {
			return grant.ID, nil
		} else if !errors.Is(err, fs.ErrNotExist) {
			return "", s.unusable(err)
		}
	}
	downloader := origin.Downloader{MaxSize: s.config.MaxSize, Timeout: s.config.DownloadTimeout}
	id, err = s.receive(ctx, func(spool io.Writer) (string, error) { return downloader.Download(ctx, spool, grant.Origin, grant.ID) })
	s.operations.count("download", err)
	if errors.Is(err, origin.ErrLimit) {
		err = fmt.Errorf("%w; the storage role's --max-archive-size and --download-timeout set the limits", err)
	}
	if _, ours := errors.AsType[*apierrors.StatusError](err); err != nil && !ours {
		// Not a 503, which a fetcher would try again.
		err = store.Errorf(http.StatusBadGateway, metav1.StatusReasonBadRequest, "%v", err)
	} else if err == nil && grant.ID != "" {
		s.origins.add(grant.ID, grant.Origin)
	}
	return id, err
}
