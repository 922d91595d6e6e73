package buildermgr

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/configure"
	"example.com/fission-bundle/types"
)

// readTimeout keeps a store that does not answer from holding up the agenda.
const readTimeout = 10 * time.Second

// variables are what a builder takes from secrets and config maps.
type variables struct {
	values map[string]string
	digest string
	// secrets are the values to keep out of the log.
	secrets []string
	failure error
}

// readVariables asks the store, so that this role need not hold every secret.
func readVariables(ctx context.Context, c *client.Client, env *types.Environment) variables {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	sources := configure.NewCatalogue("")
	for _, use := range configure.BuilderUses(env) {
		if object, err := readSource(ctx, c, use.Source); err == nil {
			sources.Put(use.Source, object)
		} else if !apierrors.IsNotFound(err) {
			return variables{failure: fmt.Errorf("cannot read %v, which the builder needs: %w", use.Source, err)}
		}
	}
	given := sources.Builder(env)
	if given.Problem != nil {
		return variables{failure: fmt.Errorf("the builder cannot start: %s", given.Problem.Message)}
	}
	return variables{values: given.Variables, digest: given.Digest, secrets: given.Sensitive}
}

func readSource(ctx context.Context, c *client.Client, source configure.Source) (types.Object, error) {
	if source.Secret {
		return c.Secrets(source.Namespace).WithValues().Get(ctx, source.Name)
	}
	return c.ConfigMaps(source.Namespace).WithValues().Get(ctx, source.Name)
}
