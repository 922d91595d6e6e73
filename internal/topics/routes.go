package topics

import (
	"cmp"
	"log/slog"
	"net/http"
	"strconv"

	"github.com/go-chi/chi/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/wire"
)

// Mount adds the apiserver's routes.
func (t *Topics) Mount(api chi.Router, log *slog.Logger) {
	const one = wire.TopicsPath + "/{topic}"
	api.Get(wire.TopicsPath, httpapi.Handle(log, t.serveList))
	api.Get(one, httpapi.Handle(log, t.servePeek))
	api.Delete(one, httpapi.Handle(log, t.serveDelete))
	api.Post(one, httpapi.Handle(log, func(w http.ResponseWriter, r *http.Request) error {
		name := nameIn(r)
		return t.ServePublish(w, r, name.Namespace, name.Topic)
	}))
}

func nameIn(r *http.Request) Name {
	return Name{cmp.Or(r.URL.Query().Get("namespace"), metav1.NamespaceDefault), httpapi.PathParam(r, "topic")}
}

func (t *Topics) serveList(w http.ResponseWriter, r *http.Request) error {
	all, err := t.List(r.Context(), r.URL.Query().Get("namespace"))
	if err != nil {
		return err
	}
	return httpapi.WriteJSON(w, http.StatusOK, all)
}

func (t *Topics) servePeek(w http.ResponseWriter, r *http.Request) error {
	query := r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "10"))
	if err != nil || limit < 1 || limit > wire.MaxPeek {
		return store.BadRequestf("limit %.20q is invalid: must be from 1 to %d", query.Get("limit"), wire.MaxPeek)
	}
	from, err := strconv.ParseUint(cmp.Or(query.Get("from"), "0"), 10, 63)
	if err != nil {
		return store.BadRequestf("from %.20q is invalid: must be the sequence number of a message", query.Get("from"))
	}
	messages, err := t.peek(r.Context(), nameIn(r), from, limit)
	if err != nil {
		return err
	}
	return httpapi.WriteJSON(w, http.StatusOK, messages)
}

func (t *Topics) serveDelete(w http.ResponseWriter, r *http.Request) error {
	gone, err := t.remove(r.Context(), nameIn(r), r.URL.Query().Get("force") == "true")
	if err != nil {
		return err
	}
	return httpapi.WriteJSON(w, http.StatusOK, wire.TopicDeletion{Kept: !gone})
}
