package configure

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/types"
)

// Read returns a catalogue of those sources that exist, for a role that does not follow them all.
// If the only error is that some are forbidden, it returns the others with it.
func Read(ctx context.Context, c *client.Client, uses []Use) (sources *Catalogue, refusal error) {
	sources = NewCatalogue("")
	for _, use := range uses {
		if sources.sources[use.Source] != nil {
			continue
		}
		object, err := use.read(ctx, c)
		switch {
		case err == nil:
			sources.Put(use.Source, object)
		case apierrors.IsForbidden(err):
			refusal = fmt.Errorf("cannot read %v: %w", use.Source, err)
		case !apierrors.IsNotFound(err):
			return nil, fmt.Errorf("cannot read %v: %w", use.Source, err)
		}
	}
	return sources, refusal
}

func (s Source) read(ctx context.Context, c *client.Client) (types.Object, error) {
	if s.Secret {
		return c.Secrets(s.Namespace).WithValues().Get(ctx, s.Name)
	}
	return c.ConfigMaps(s.Namespace).WithValues().Get(ctx, s.Name)
}
