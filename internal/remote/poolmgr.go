// Package remote carries calls between roles that run in different processes: it has both ends of
// each, so that they cannot drift apart.
package remote

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"

	"github.com/go-chi/chi/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/wire"
)

const (
	syncPath      = "/poolmgr/v1/sync"
	instancesPath = "/poolmgr/v1/instances"
	checksPath    = "/poolmgr/v1/checks"
	trafficPath   = "/poolmgr/v1/traffic"
)

// PoolManager is what other roles ask of the pool manager, wherever it runs.
type PoolManager interface {
	Sync(context.Context, mirror.Change) error
	Instances(context.Context, wire.InstanceFilter) ([]wire.Instance, error)
	Checks(context.Context) ([]wire.Check, error)
	Traffic(context.Context, wire.TrafficQuery) (wire.Traffic, error)
}

// MountPoolManager serves a pool manager of this process. Its conversations go to serve.
func MountPoolManager(mux chi.Router, log *slog.Logger, local PoolManager, serve func(lease.Conn)) {
	mux.Get(lease.Path, httpapi.Handle(log, func(w http.ResponseWriter, r *http.Request) error {
		conn, err := lease.Accept(w, r)
		if err == nil {
			serve(conn)
		}
		return err
	}))
	mux.Post(syncPath, httpapi.Handle(log, func(_ http.ResponseWriter, r *http.Request) error {
		defer r.Body.Close()
		var change mirror.Change
		body, err := io.ReadAll(io.LimitReader(r.Body, 64<<10))
		if err != nil || json.Unmarshal(body, &change) != nil {
			return store.BadRequestf("the body must be a change, in JSON")
		}
		if err := local.Sync(r.Context(), change); err != nil {
			return store.Errorf(http.StatusGatewayTimeout, metav1.StatusReasonTimeout, "%v", err)
		}
		return nil
	}))
	mux.Get(instancesPath, httpapi.Handle(log, func(w http.ResponseWriter, r *http.Request) error {
		instances, err := local.Instances(r.Context(), wire.ParseInstanceFilter(r.URL.Query()))
		if err != nil {
			return err
		}
		return httpapi.WriteJSON(w, http.StatusOK, instances)
	}))
	mux.Get(trafficPath, httpapi.Handle(log, func(w http.ResponseWriter, r *http.Request) error {
		query, err := wire.ParseTrafficQuery(r.URL.Query())
		if err != nil {
			return store.BadRequestf("%v", err)
		}
		traffic, err := local.Traffic(r.Context(), query)
		if err != nil {
			return err
		}
		return httpapi.WriteJSON(w, http.StatusOK, traffic)
	}))
	mux.Get(checksPath, httpapi.Handle(log, func(w http.ResponseWriter, r *http.Request) error {
		checks, err := local.Checks(r.Context())
		if err != nil {
			return err
		}
		return httpapi.WriteJSON(w, http.StatusOK, checks)
	}))
}

// PoolManagerAt returns the pool manager of another process.
func PoolManagerAt(locate Locator) PoolManager { return poolManager{locate} }

type poolManager struct{ Locator }

func (p poolManager) Sync(ctx context.Context, change mirror.Change) error {
	return p.call(ctx, rest.Request{Method: http.MethodPost, Path: syncPath, Body: change}, nil)
}

func (p poolManager) Instances(ctx context.Context, filter wire.InstanceFilter) (instances []wire.Instance, err error) {
	err = p.call(ctx, rest.Request{Method: http.MethodGet, Path: instancesPath, Query: filter.Query()}, &instances)
	return instances, err
}

func (p poolManager) Traffic(ctx context.Context, query wire.TrafficQuery) (traffic wire.Traffic, err error) {
	err = p.call(ctx, rest.Request{Method: http.MethodGet, Path: trafficPath, Query: query.Query()}, &traffic)
	return traffic, err
}

func (p poolManager) Checks(ctx context.Context) (checks []wire.Check, err error) {
	err = p.call(ctx, rest.Request{Method: http.MethodGet, Path: checksPath}, &checks)
	return checks, err
}
