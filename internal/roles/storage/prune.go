package storage

import (
	"context"
	"errors"
	"time"
)

const (
	sweepTimeout  = 5 * time.Minute
	removeTimeout = 30 * time.Second
)

// sweep removes the archives that every sweep for a grace period has found unused.
func (s *Storage) sweep(ctx context.Context, now func() time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, sweepTimeout)
	defer cancel()
	idle, err := s.unreferenced(ctx)
	s.ledger.touchAllBut(idle) // After a failure that is all of them: any may have been in use.
	if err != nil {
		return err
	}
	for id := range idle {
		err := s.ledger.removeIfIdle(id, now(), s.config.Grace, func() error {
			s.config.Log.Debug("pruning an archive that nothing uses", "id", id)
			return s.remove(ctx, id)
		})
		if err != nil && !errors.Is(err, errBusy) {
			return err
		}
	}
	return nil
}

func (s *Storage) unreferenced(ctx context.Context) (map[string]bool, error) {
	entries, err := s.config.Shelf.List(ctx)
	if err != nil || len(entries) == 0 {
		return nil, err
	}
	users, err := s.references(ctx)
	if err != nil {
		return nil, err
	}
	idle := map[string]bool{}
	for _, entry := range entries {
		if len(users[entry.ID]) == 0 {
			idle[entry.ID] = true
		}
	}
	return idle, nil
}

// remove does not give up when its caller does, since the removal could then land after an upload.
func (s *Storage) remove(ctx context.Context, id string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), removeTimeout)
	defer cancel()
	return s.config.Shelf.Remove(ctx, id)
}
