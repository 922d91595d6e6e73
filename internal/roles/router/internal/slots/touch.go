package slots

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/internal/roles/router/internal/proxy"
	"example.com/fission-bundle/internal/sidecar"
)

const (
	// freshness is the age up to which the pool manager's word on its instances is trusted.
	freshness       = 2 * lease.Heartbeat
	identityTimeout = 5 * time.Second
)

var errSilence = errors.New("it has stopped answering")

// touch is how well a router is in touch with the pool manager.
type touch struct {
	origin time.Time
	// heard is when the last report that was answered had been sent. Every recall from before that has arrived.
	heard atomic.Int64
	// unanswered counts heartbeats, so that a pause of this process is not held against the pool manager.
	unanswered atomic.Int64
}

func (t *touch) now() time.Duration { return time.Since(t.origin) + 1 }

func (t *touch) isFresh() bool {
	heard := time.Duration(t.heard.Load())
	return heard != 0 && t.now()-heard < freshness
}

func (t *touch) isLost() bool {
	return time.Duration(t.unanswered.Load())*lease.Heartbeat >= lease.Period
}

// backendOf guards against a pod that has ended, and whose address another has taken. While the pool manager
// is heard from, it would have recalled the lease, and a new connection costs nothing more.
func (t *touch) backendOf(h *holding) *proxy.Backend {
	backend := proxy.NewBackend(h.Endpoint)
	if h.Endpoint.Identity == "" {
		return backend
	}
	backend.Vouch = func() error {
		if t.isFresh() && !h.recalled.Load() { // A slow dial can begin out of touch, and end after the recall.
			return nil
		}
		ctx, cancel := context.WithTimeout(context.Background(), identityTimeout)
		defer cancel()
		return sidecar.ConfirmIdentity(ctx, h.Endpoint)
	}
	return backend
}
