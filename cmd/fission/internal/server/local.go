package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"
	"time"

	"example.com/fission-bundle/cmd/fission/internal/cluster"
	"example.com/fission-bundle/internal/datadir"
)

// DataDir is the data directory of this machine's bundle.
func DataDir(getenv func(string) string) datadir.Dir {
	return cmp.Or(datadir.Dir(getenv("FISSION_DATA_DIR")), datadir.Default(getenv))
}

// Local returns the bundle that serves from a data directory, or nil if none does. Its client finds
// that bundle again after a restart on another port.
func Local(dir datadir.Dir) (*Server, error) {
	if !listening(dir) {
		return nil, nil
	}
	server, err := servingFrom(dir)
	if err != nil {
		return nil, err
	}
	server.Platform.DialWith(func(ctx context.Context) (net.Conn, error) {
		local, err := announced(dir)
		if err != nil {
			return nil, fmt.Errorf("no fission-bundle is serving from %s", dir)
		}
		return new(net.Dialer).DialContext(ctx, "tcp", hostOf(local))
	})
	return server, nil
}

// localOrCurrent chooses for a user who has named no server. A bundle that may be starting has until
// the deadline, but someone who has a cluster and has never run a bundle does not wait for one.
func localOrCurrent(ctx context.Context, dir datadir.Dir, deadline time.Time, getenv func(string) string) (*Server, error) {
	if _, err := announced(dir); errors.Is(err, datadir.ErrNewerConnection) { // Its bundle may be running, so no cluster is meant.
		return nil, err
	}
	if Used(dir) && awaitListening(ctx, dir, deadline) {
		return servingFrom(dir)
	}
	var server *Server
	current, err := cluster.Load("", getenv)
	if err == nil {
		server, err = inContext(ctx, current, "the current kube context", getenv)
	}
	if err == nil && !Used(dir) { // A bundle's very first start may have begun by now.
		return server, nil
	}
	if awaitListening(ctx, dir, deadline) {
		return servingFrom(dir)
	}
	switch {
	case err == nil:
		server.Surprise = fmt.Sprintf("the fission-bundle of %s is not running, so this command goes to the cluster of kube context %q\n"+
			"To mean the cluster, give --kube-context or set FISSION_KUBE_CONTEXT.", dir, current.Name)
		return server, nil
	case errors.Is(err, cluster.ErrNoContext):
		return nil, fmt.Errorf("no server found, and %w: %w", err, notServing(dir))
	}
	return nil, fmt.Errorf("no server found: %w\nOn this machine, %w", err, notServing(dir))
}

// Used reports whether a bundle has ever started with the data directory.
func Used(dir datadir.Dir) bool {
	entries, _ := os.ReadDir(string(dir)) // One that cannot be read leads to no bundle either.
	return len(entries) > 0
}

// awaitListening looks at least once.
func awaitListening(ctx context.Context, dir datadir.Dir, deadline time.Time) bool {
	for !listening(dir) {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return false
		}
		time.Sleep(10 * time.Millisecond)
	}
	return true
}

// listening reports whether a bundle has announced itself, and is still there.
func listening(dir datadir.Dir) bool {
	local, err := announced(dir)
	if err != nil {
		return false
	}
	conn, err := net.DialTimeout("tcp", hostOf(local), time.Second)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

// notServing says what has become of the data directory's bundle.
func notServing(dir datadir.Dir) error {
	_, err := announced(dir)
	switch {
	case err == nil:
		return errors.New(killed(dir))
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("no fission-bundle is serving from the data directory %q\n%s", dir,
			"Start fission-bundle; or set FISSION_DATA_DIR to the data directory of one that is running; "+
				"or name a server with --server and FISSION_TOKEN.")
	}
	return err
}

func killed(dir datadir.Dir) string {
	return fmt.Sprintf("the fission-bundle that wrote connection.json in %s is no longer running. Start it again.", dir)
}

func servingFrom(dir datadir.Dir) (*Server, error) {
	local, err := announced(dir)
	if err != nil {
		return nil, notServing(dir)
	}
	file := "connection.json in " + string(dir)
	server, err := open(local.APIServer, local.Token, &Server{
		Origin:        file,
		ifUnreachable: "It seems that " + killed(dir),
		ifRefused: fmt.Sprintf("the token of %s is not its own, so that file is stale; "+
			"start its fission-bundle again, or set FISSION_DATA_DIR to the running one's data directory", file),
	})
	if err == nil {
		server.Platform.SecureWith(pinnedTo(dir))
	}
	return server, err
}

func hostOf(local datadir.Connection) string {
	_, host, _ := strings.Cut(local.APIServer, "://")
	return host
}

func announced(dir datadir.Dir) (datadir.Connection, error) {
	if dir == "" { // It would mean the working directory, whose files anyone may have written.
		return datadir.Connection{}, fs.ErrNotExist
	}
	return dir.Connection()
}
