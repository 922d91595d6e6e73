package apiserver

import (
	"context"
	"net/http"

	"github.com/go-chi/chi/v5"

	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/wire"
)

// storagePrefix is where Fission's clients expect the storage role.
const storagePrefix = "/proxy/storage"

// archiveStore is what the apiserver needs of the storage role.
type archiveStore interface {
	Relay(http.ResponseWriter, *http.Request) error
	Check(context.Context) wire.Check
}

func (s *server) mountArchives(api chi.Router) {
	if s.Archives == nil {
		return
	}
	relay := s.handle(s.Archives.Relay)
	for path, methods := range map[string][]string{
		depot.ArchivesPath:                {http.MethodGet, http.MethodPost},
		depot.ArchivesPath + "/{id}":      {http.MethodGet, http.MethodHead, http.MethodDelete},
		depot.ArchivesPath + "/{id}/keep": {http.MethodPost},
	} {
		for _, method := range methods {
			api.Method(method, path, relay)
		}
	}
	for _, method := range []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodDelete} {
		api.Method(method, storagePrefix+depot.FissionPath, http.StripPrefix(storagePrefix, relay))
	}
}

func (s *server) archiveChecks(ctx context.Context) []wire.Check {
	if s.Archives == nil {
		return nil
	}
	return []wire.Check{s.Archives.Check(ctx)}
}
