package remote

import (
	"context"
	"errors"
	"sync"
	"time"

	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/tokens"
)

const (
	// electionPatience is how long a call waits for there to be a leader.
	electionPatience = 10 * time.Second
	dialTimeout      = 5 * time.Second
)

// Locator finds the internal listener of the pool manager. The tenure ends when another takes its place.
type Locator func(context.Context) (listener *rest.Client, tenure context.Context, err error)

// Fixed locates the pool manager at an address that was given, or for nil, says that none was.
func Fixed(listener *rest.Client) Locator {
	return func(context.Context) (*rest.Client, context.Context, error) {
		if listener == nil {
			return nil, nil, httpapi.Unavailablef("the apiserver knows of no pool manager; start it with --poolmgr, or with --poolmgr-url")
		}
		return listener, context.Background(), nil
	}
}

// Elected locates the pool manager at the address that is the leader's identity.
func Elected(leader func(context.Context) (string, context.Context, error), token *tokens.Ring) Locator {
	var mu sync.Mutex
	var listener *rest.Client
	var listenerTenure context.Context
	return func(ctx context.Context) (*rest.Client, context.Context, error) {
		ctx, cancel := context.WithTimeout(ctx, electionPatience)
		defer cancel()
		address, tenure, err := leader(ctx)
		if err != nil {
			return nil, nil, errors.New("no pool manager has been elected; check that one is running")
		}
		mu.Lock()
		defer mu.Unlock()
		if tenure != listenerTenure {
			listener, listenerTenure = rest.Direct(address, token), tenure
			context.AfterFunc(tenure, listener.Close)
		}
		return listener, tenure, nil
	}
}

// Dial opens a conversation with the pool manager. It ends with that one's tenure, even if the
// network says nothing.
func (locate Locator) Dial(ctx context.Context) (lease.Conn, error) {
	listener, tenure, err := locate(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	defer context.AfterFunc(tenure, cancel)()
	conn, err := lease.Dial(ctx, listener)
	if err == nil {
		context.AfterFunc(tenure, conn.Close)
	}
	return conn, err
}

// call is made again if it fails because the pool manager is being replaced.
func (locate Locator) call(ctx context.Context, request rest.Request, result any) error {
	for {
		listener, tenure, err := locate(ctx)
		if err != nil {
			return err
		}
		attempt, cancel := context.WithCancel(ctx)
		stopWatching := context.AfterFunc(tenure, cancel)
		_, err = listener.Do(attempt, request, result)
		stopWatching()
		cancel()
		if err == nil || tenure.Done() == nil {
			return err
		}
		select {
		case <-tenure.Done():
		case <-ctx.Done():
			return err
		case <-time.After(time.Second):
			return err
		}
	}
}
