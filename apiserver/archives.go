package apiserver

import (
	"context"

	"github.com/go-chi/chi/v5"

	"example.com/fission-bundle/internal/wire"
)

// archiveStore is what the apiserver needs of the storage role.
type archiveStore any

func (s *server) mountArchives(chi.Router) {}

func (s *server) archiveChecks(context.Context) []wire.Check { return nil }
