package apiserver

import (
	"net/http"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/wire"
)

func (s *server) traffic(w http.ResponseWriter, r *http.Request) error {
	query, err := wire.ParseTrafficQuery(r.URL.Query())
	if err != nil {
		return store.BadRequestf("%v", err)
	}
	traffic, err := s.PoolManager.Traffic(r.Context(), query)
	if err != nil {
		return httpapi.Unavailablef("%v", err)
	}
	return httpapi.WriteJSON(w, http.StatusOK, traffic)
}
