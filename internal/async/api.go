package async

import (
	"cmp"
	"log/slog"
	"math"
	"net/http"
	"strconv"

	"github.com/go-chi/chi/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/wire"
)

const defaultLetterPage = 100

// selection is what a request is about. All but the namespace may be empty.
type selection struct{ namespace, function, id string }

// Mount adds the apiserver's routes.
func (q *Queue) Mount(api chi.Router, log *slog.Logger) {
	route := func(method, path string, status int, answer func(*http.Request, selection) (any, error)) {
		api.Method(method, path, httpapi.Handle(log, func(w http.ResponseWriter, r *http.Request) error {
			about, err := selectionOf(r)
			if err != nil {
				return err
			}
			body, err := answer(r, about)
			if err != nil {
				return err
			}
			return httpapi.WriteJSON(w, status, body)
		}))
	}
	route(http.MethodGet, wire.InvocationsPath+"/{id}", http.StatusOK, func(r *http.Request, about selection) (any, error) {
		return q.LookUp(r.Context(), about.namespace, about.id)
	})
	route(http.MethodGet, wire.DeadLettersPath, http.StatusOK, q.serveLetters)
	route(http.MethodDelete, wire.DeadLettersPath, http.StatusOK, q.servePurgeAll)
	route(http.MethodGet, wire.DeadLettersPath+"/{id}", http.StatusOK, func(r *http.Request, about selection) (any, error) {
		return q.Letter(r.Context(), about.namespace, about.id)
	})
	route(http.MethodDelete, wire.DeadLettersPath+"/{id}", http.StatusOK, func(r *http.Request, about selection) (any, error) {
		return wire.Purged{Letters: 1}, q.Purge(r.Context(), about.namespace, about.id)
	})
	route(http.MethodPost, wire.DeadLettersPath+"/{id}/redrive", http.StatusAccepted, func(r *http.Request, about selection) (any, error) {
		return wire.Accepted{ID: about.id}, q.Redrive(r.Context(), about.namespace, about.id)
	})
}

func selectionOf(r *http.Request) (selection, error) {
	query := r.URL.Query()
	about := selection{cmp.Or(query.Get("namespace"), metav1.NamespaceDefault), query.Get("function"), httpapi.PathParam(r, "id")}
	if query.Has("function") { // A script's unset variable must not mean all functions.
		return about, checkNames(about.namespace, about.function)
	}
	return about, checkNames(about.namespace)
}

func (q *Queue) serveLetters(r *http.Request, about selection) (any, error) {
	query := r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(defaultLetterPage)))
	if err != nil || limit < 1 || limit > wire.MaxLetterPage {
		return nil, store.BadRequestf("limit must be a number from 1 to %d", wire.MaxLetterPage)
	}
	after, err := strconv.ParseUint(cmp.Or(query.Get("after"), "0"), 10, 64)
	if err != nil || after == math.MaxUint64 {
		return nil, store.BadRequestf(`after must be the "next" of an earlier page`)
	}
	return q.Letters(r.Context(), about.namespace, about.function, after, limit)
}

func (q *Queue) servePurgeAll(r *http.Request, about selection) (any, error) {
	if r.URL.Query().Get("all") != "true" {
		return nil, store.BadRequestf("this would remove dead letters for good; name one in the path, or add all=true")
	}
	letters, err := q.PurgeAll(r.Context(), about.namespace, about.function)
	return wire.Purged{Letters: letters}, err
}
