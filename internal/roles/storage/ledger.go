package storage

import (
	"errors"
	"maps"
	"sync"
	"time"
)

var errBusy = errors.New("the archive is being uploaded, read or backed up")

// ledger knows which archives are being used, and since when the others have not been. It is in
// memory only: after a restart every grace period starts afresh, which errs on the side of keeping.
type ledger struct {
	mu sync.Mutex
	// removed is signalled when an archive leaves removing.
	removed   *sync.Cond
	holds     map[string]int
	removing  map[string]bool
	idleSince map[string]time.Time
	// backups counts those that are being taken. Each holds every archive.
	backups int
}

func newLedger() *ledger {
	l := &ledger{holds: map[string]int{}, removing: map[string]bool{}, idleSince: map[string]time.Time{}}
	l.removed = sync.NewCond(&l.mu)
	return l
}

// hold keeps an archive from being removed until the release. It waits for a removal that has
// begun, which could otherwise undo an upload.
func (l *ledger) hold(id string) (release func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.removing[id] {
		l.removed.Wait()
	}
	l.holds[id]++
	delete(l.idleSince, id)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.holds[id]--; l.holds[id] == 0 {
			delete(l.holds, id)
		}
	}
}

// holdAll is hold for every archive, those yet to come included.
func (l *ledger) holdAll() (release func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.backups++
	for len(l.removing) > 0 {
		l.removed.Wait()
	}
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.backups--
	}
}

// KeepAll puts off every removal of an archive until the release.
func (s *Storage) KeepAll() (release func()) { return s.ledger.holdAll() }

// touch starts the grace periods of archives afresh.
func (l *ledger) touch(ids ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range ids {
		delete(l.idleSince, id)
	}
}

// touchAllBut starts every grace period afresh, but those of the archives that are still idle.
func (l *ledger) touchAllBut(idle map[string]bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.idleSince, func(id string, _ time.Time) bool { return !idle[id] })
}

// removeIfIdle notes that nothing refers to an archive now, and calls remove if it has been idle
// for the grace period. For one that is held, it returns errBusy.
func (l *ledger) removeIfIdle(id string, now time.Time, grace time.Duration, remove func() error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holds[id] > 0 || l.removing[id] || l.backups > 0 {
		return errBusy
	}
	if _, known := l.idleSince[id]; !known {
		l.idleSince[id] = now
	}
	if grace > 0 && now.Sub(l.idleSince[id]) < grace {
		return nil
	}
	l.removing[id] = true
	l.mu.Unlock() // The shelf may be far away.
	err := remove()
	l.mu.Lock()
	delete(l.removing, id)
	l.removed.Broadcast()
	return err
}
