package embedded

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const (
	// maxPause is well below the time for which clients wait for an answer, and claims last.
	maxPause      = 1500 * time.Millisecond
	pauseAttempts = 5
	// stampTick is more than the step of the clock that stamps files. One that is younger can change
	// and keep its time.
	stampTick = 20 * time.Millisecond
)

// pausable is a client's connection, whose writes wait out a pause.
type pausable struct {
	net.Conn
	pause *sync.RWMutex
}

func (p pausable) Write(data []byte) (int, error) {
	p.pause.RLock()
	p.pause.RUnlock() //nolint:staticcheck // It is only waited for: a write that blocks must not hold up a pause.
	return p.Conn.Write(data)
}

// CopyTo writes to a directory what killing the server at one instant would leave. JetStream's own
// snapshots are of one stream each, and would lose the work that moves between two meanwhile.
//
// The bulk is copied while the server runs. Clients then wait until the rest is, and nothing changes.
func (s *Server) CopyTo(ctx context.Context, dir string) error {
	r := &replica{from: filepath.Join(s.dir, server.JetStreamStoreDir), to: filepath.Join(dir, server.JetStreamStoreDir), copied: map[string]fs.FileInfo{}}
	for range pauseAttempts {
		for range 2 { // The second takes what came during the first, which may be long.
			if _, err := r.update(ctx); err != nil {
				return err
			}
		}
		if still, err := s.settle(ctx, r); still || err != nil {
			return err
		}
	}
	return errors.New("the broker's files do not come to rest; try again")
}

func (s *Server) settle(ctx context.Context, r *replica) (still bool, err error) {
	s.pause.Lock()
	defer s.pause.Unlock()
	paused, cancel := context.WithTimeout(ctx, maxPause)
	defer cancel()
	for changed := true; changed && err == nil; {
		changed, err = r.update(paused)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return false, ctx.Err()
	}
	return err == nil, err
}

// replica is a copy of a directory that is in use.
type replica struct {
	from, to string
	// copied has each file and directory as it was just before it was copied, or nil if it was too young to tell.
	copied map[string]fs.FileInfo
}

// update copies what has changed. If nothing has, the replica is what the directory was when it began.
func (r *replica) update(ctx context.Context) (changed bool, err error) {
	present, young := map[string]bool{}, false
	err = fs.WalkDir(os.DirFS(r.from), ".", func(name string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if err == nil && !unchanged(r.copied[name], info) {
			changed, r.copied[name] = true, nil
			fresh := time.Since(info.ModTime()).Abs() < stampTick
			if err = r.copy(name, info); err == nil && !fresh {
				r.copied[name] = info
			}
			young = young || fresh
		}
		if errors.Is(err, fs.ErrNotExist) { // Its directory has changed, so there will be another round.
			return nil
		}
		present[name] = true
		return errors.Join(err, ctx.Err())
	})
	for name := range r.copied {
		if err == nil && !present[name] {
			changed, err = true, os.RemoveAll(filepath.Join(r.to, name))
			delete(r.copied, name)
		}
	}
	if young {
		time.Sleep(stampTick)
	}
	return changed, err
}

func unchanged(then, now fs.FileInfo) bool {
	return then != nil && os.SameFile(then, now) && then.Size() == now.Size() && then.ModTime().Equal(now.ModTime())
}

func (r *replica) copy(name string, info fs.FileInfo) error {
	if info.IsDir() {
		return os.MkdirAll(filepath.Join(r.to, name), 0o700)
	}
	original, err := os.Open(filepath.Join(r.from, name))
	if err != nil {
		return err
	}
	defer func() { _ = original.Close() }() // It was only read.
	file, err := os.OpenFile(filepath.Join(r.to, name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, original)
	return errors.Join(err, file.Close())
}
