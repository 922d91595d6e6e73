package apiserver

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/go-chi/chi/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

const longestPause = 200 * time.Millisecond

// awaitLive answers once the roles act on the object as it is stored, and its status says so: with
// the object, or with 204 if there is none.
func (c collection[T]) awaitLive(w http.ResponseWriter, r *http.Request) error {
	timeout, err := time.ParseDuration(cmp.Or(r.URL.Query().Get("timeout"), "30s"))
	if err != nil || timeout <= 0 {
		return store.BadRequestf("timeout must be a duration, such as 30s")
	}
	deadline := time.Now().Add(timeout)
	for pause := time.Millisecond; ; pause = min(2*pause, longestPause) {
		object, err := c.tryLive(r, min(wire.SyncAttempt, timeout))
		switch {
		case err == nil && object == nil:
			w.WriteHeader(http.StatusNoContent)
			return nil
		case err == nil:
			return httpapi.WriteJSON(w, http.StatusOK, object)
		case apierrors.IsServiceUnavailable(err) || apierrors.IsUnauthorized(err): // Waiting will not help.
			return httpapi.Unavailablef("%v", err)
		case time.Now().After(deadline):
			return store.Errorf(http.StatusGatewayTimeout, metav1.StatusReasonTimeout, "after %v: %v", timeout, err)
		}
		select {
		case <-time.After(pause):
		case <-c.Stopping:
			return httpapi.Unavailablef("the apiserver is stopping")
		case <-r.Context().Done():
			return r.Context().Err()
		}
	}
}

// tryLive returns the object if it is live, and nil if its absence is.
func (c collection[T]) tryLive(r *http.Request, timeout time.Duration) (types.Object, error) {
	ctx, cancel := context.WithTimeout(r.Context(), timeout)
	defer cancel()
	change := mirror.Change{Kind: c.kind.Name, Namespace: namespaceOf(r), Name: chi.URLParam(r, "name")}
	object, err := c.in(r).Get(ctx, change.Name)
	if apierrors.IsNotFound(err) {
		return nil, c.PoolManager.Sync(ctx, change)
	} else if err != nil {
		return nil, err
	}
	change.UID, change.Generation = object.GetUID(), kinds.Edition(object)
	if err := c.PoolManager.Sync(ctx, change); err != nil {
		return nil, err
	}
	if object, err = c.in(r).Get(ctx, change.Name); err != nil { // Its status may have been written meanwhile.
		return nil, err
	} else if object.GetUID() != change.UID || kinds.Edition(object) != change.Generation {
		return nil, errors.New("it keeps being changed")
	}
	if resource, has := any(object).(types.Resource); has && kinds.Reported(object) && resource.Observed().ObservedGeneration < change.Generation {
		return nil, errors.New("no role has reported on it; see: fission check")
	}
	return object, nil
}
