package topics

import (
	"log/slog"

	"github.com/go-chi/chi/v5"
)

// Mount adds the apiserver's routes.
func (t *Topics) Mount(api chi.Router, log *slog.Logger) {}
