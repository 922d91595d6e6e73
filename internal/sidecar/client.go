package sidecar

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/tokens"
)

// Client calls one fetcher, on a connection that it keeps open.
type Client struct{ listener *rest.Client }

// NewClient returns a client of the fetcher at a host and port.
func NewClient(address, token string) Client { return Client{rest.Direct(address, tokens.Of(token))} }

// Close closes the connection.
func (c Client) Close() { c.listener.Close() }

// State asks what the fetcher has done.
func (c Client) State(ctx context.Context) (state State, err error) {
	_, err = c.listener.Do(ctx, rest.Request{Method: http.MethodGet, Path: StatePath}, &state)
	return state, err
}

// AwaitListening returns once the runtime takes connections.
func (c Client) AwaitListening(ctx context.Context) error {
	_, err := c.listener.Do(ctx, rest.Request{Method: http.MethodGet, Path: ListeningPath}, nil)
	return err
}

// Specialize has the errors of a [runner.Fetcher].
func (c Client) Specialize(ctx context.Context, a Assignment) error {
	var outcome Outcome
	_, err := c.listener.Do(ctx, rest.Request{Method: http.MethodPost, Path: SpecializePath, Body: a}, &outcome)
	a.NoteLoad(outcome.LoadTime)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil: // No code runs in the fetcher, so that is not what broke it.
		return fmt.Errorf("%w, or its fetcher has: %w", runner.ErrAlreadyDead, err)
	case outcome.AlreadyDead:
		return runner.ErrAlreadyDead
	case outcome.NoAnswer:
		return runner.ErrNoAnswer
	case outcome.Error != "":
		return errors.New(outcome.Error)
	}
	return nil
}

// Release lets the pod stop without waiting for requests.
func (c Client) Release(ctx context.Context) error {
	_, err := c.listener.Do(ctx, rest.Request{Method: http.MethodPost, Path: ReleasePath}, nil)
	return err
}
