package dashboard

import (
	"context"
	"io"
	"net"
	"sync"
	"sync/atomic"
)

// forward joins each connection to one that dial makes, until the context ends. Every user of this machine
// can connect, so it passes bytes on and adds none. Of failures in a row, warn hears the first.
func forward(ctx context.Context, listener net.Listener, dial func(context.Context) (net.Conn, error), warn func(error)) error {
	var connections sync.WaitGroup
	defer connections.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { listener.Close() })

	var failing atomic.Bool
	for {
		near, err := listener.Accept()
		if err != nil {
			if ctx.Err() != nil {
				return nil
			}
			return err
		}
		connections.Go(func() {
			defer near.Close()
			far, err := dial(ctx)
			if failedBefore := failing.Swap(err != nil); err == nil {
				join(ctx, near, far)
			} else if !failedBefore && ctx.Err() == nil {
				warn(err)
			}
		})
	}
}

// join copies both ways, until either end hangs up.
func join(ctx context.Context, near, far net.Conn) {
	hangUp := func() {
		near.Close()
		far.Close()
	}
	defer context.AfterFunc(ctx, hangUp)()
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // The browser reports a broken connection, and makes another.
		hangUp()
	}
	var upstream sync.WaitGroup
	upstream.Go(func() { pass(far, near) })
	pass(near, far)
	upstream.Wait()
}
