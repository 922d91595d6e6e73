package storage

import (
	"context"
	"sync"

	"golang.org/x/sync/singleflight"

	"example.com/fission-bundle/internal/httpapi"
)

// downloads are those from outside URLs. One outlives its callers, so that an archive that takes
// longer than an instance may to start is there for the next.
type downloads struct {
	flights singleflight.Group
	life    context.Context
	end     func()
	// running is held for reading by each download.
	running sync.RWMutex
}

func newDownloads() *downloads {
	d := &downloads{}
	d.life, d.end = context.WithCancel(context.Background())
	return d
}

// share waits for the download with a key, and starts it if there is none.
func (d *downloads) share(ctx context.Context, key string, download func(context.Context) (string, error)) (id string, err error) {
	result := d.flights.DoChan(key, func() (any, error) {
		d.running.RLock()
		defer d.running.RUnlock()
		id, err := download(d.life)
		if err != nil && d.life.Err() != nil {
			err = httpapi.Unavailablef("the storage role is stopping")
		}
		return id, err
	})
	select {
	case outcome := <-result:
		return outcome.Val.(string), outcome.Err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// stop ends the downloads, and waits for them.
func (d *downloads) stop() {
	d.end()
	d.running.Lock()
	defer d.running.Unlock()
}
