package bundle

import (
	"context"

	"example.com/fission-bundle/internal/depot"
)

// Archives are the settings of the storage role.
type Archives struct{}

func (b *bundle) wireStorage(context.Context) error {
	b.archives = &depot.Client{}
	return nil
}
