package bundle

import (
	"context"
	"sync"

	"example.com/fission-bundle/internal/datadir"
)

// announcement is connection.json, which lasts for as long as the bundle serves.
type announcement struct {
	dir datadir.Dir

	mu sync.Mutex
	// describe is nil while there is to be no file.
	describe func() datadir.Connection
}

// set writes the file, or for nil removes it.
func (a *announcement) set(describe func() datadir.Connection) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.describe = describe; describe == nil {
		return a.dir.Withdraw()
	}
	return a.dir.Announce(describe())
}

func (a *announcement) refresh() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.describe == nil {
		return nil
	}
	return a.dir.Announce(a.describe())
}

// reannounce follows a change to something that connection.json holds.
func (b *bundle) reannounce() {
	if b.announcement != nil {
		b.warnOf("cannot bring connection.json up to date", b.announcement.refresh())
	}
}

func (b *bundle) connection() datadir.Connection {
	connection := datadir.Connection{APIServer: b.urls.apiserver, Router: b.urls.router, Token: b.adminToken.Current()}
	if certificate := b.listeners["apiserver"].certificate; certificate != nil {
		connection.Certificates = *certificate.fingerprints.Load()
	}
	return connection
}

// wireAnnouncement adds the last stage, which tells the world that the bundle is serving.
func (b *bundle) wireAnnouncement(context.Context) error {
	b.addInstant("connection.json", func(ctx context.Context) error {
		if b.routerReady != nil {
			select {
			case <-b.routerReady:
			case <-ctx.Done():
				return nil
			}
		}
		close(b.serving)
		var where []any
		if b.runs(APIServer) {
			where = append(where, "apiserver", b.urls.apiserver)
		}
		if b.announcement != nil {
			if err := b.announcement.set(b.connection); err != nil {
				return err
			}
			defer func() { b.warnOf("cannot remove connection.json", b.announcement.set(nil)) }()
			where = append(where, "data", b.DataDir)
		}
		if b.runs(Router) {
			where = append(where, "router", b.urls.router)
		}
		b.Log.Info("serving", append(where, "internal", b.urls.internal)...)
		<-ctx.Done()
		return nil
	})
	return nil
}
