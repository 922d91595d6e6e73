package configure

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/types"
)

// Read returns a catalogue of those sources that exist and are not withheld. It is for a role that
// does not follow them all.
func Read(ctx context.Context, c *client.Client, uses []Use) (*Catalogue, error) {
	sources := NewCatalogue("")
	for _, use := range uses {
		if sources.sources[use.Source] != nil {
			continue
		}
		if object, err := use.read(ctx, c); err == nil {
			sources.Put(use.Source, object)
		} else if !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
			return nil, fmt.Errorf("cannot read %v: %w", use.Source, err)
		}
	}
	return sources, nil
}

func (s Source) read(ctx context.Context, c *client.Client) (types.Object, error) {
	if s.Secret {
		return c.Secrets(s.Namespace).WithValues().Get(ctx, s.Name)
	}
	return c.ConfigMaps(s.Namespace).WithValues().Get(ctx, s.Name)
}
