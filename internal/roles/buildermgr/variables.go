package buildermgr

import (
	"context"
	"fmt"
	"time"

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
	sources, err := configure.Read(ctx, c, configure.BuilderUses(env))
	if err != nil {
		return variables{failure: fmt.Errorf("the builder cannot start: %w", err)}
	}
	given := sources.Builder(env)
	if given.Problem != nil {
		return variables{failure: fmt.Errorf("the builder cannot start: %s", given.Problem.Message)}
	}
	return variables{values: given.Variables, digest: given.Digest, secrets: given.Sensitive}
}
