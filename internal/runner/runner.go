// Package runner is the seam between the pool manager and whatever runs instances.
package runner

import (
	"context"
	"errors"
	"net"

	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// Runner starts instances.
type Runner interface {
	// Check returns an error, with the remedy, if an environment's runtime cannot be started.
	Check(ctx context.Context, env *types.Environment) error
	// Ignored maps the fields of an environment's spec that this runner does not act on to
	// whether they are set.
	Ignored(env *types.Environment) map[string]bool
	// Checks describes what the runner depends on, for fission check.
	Checks(ctx context.Context) []wire.Check
	// Start returns an instance that is ready to be specialized. The context bounds only the start.
	Start(ctx context.Context, env *types.Environment) (Instance, error)
}

// Instance is one running copy of a runtime.
type Instance interface {
	Fetcher
	Name() string
	// PID is 0 unless the instance is a process of this machine.
	PID() int
	// Endpoint is where the runtime takes requests.
	Endpoint() Endpoint
	// Wait returns once the instance has ended and left nothing behind. It says how it ended.
	Wait() error
	// Terminate asks the instance to end, and Kill makes it. Neither waits.
	Terminate()
	Kill()
}

// Fetcher turns an empty runtime into one function's.
type Fetcher interface {
	// Specialize can be called once. If it fails, the runtime is of no more use.
	Specialize(ctx context.Context, s Specialization) error
}

// Specialization is all that a fetcher needs, so that it has to ask no store.
type Specialization struct {
	// Load is for the runtime. The fetcher fills in the path.
	Load        types.FunctionLoadRequest
	Deployment  types.Archive
	KeepArchive bool
}

// Errors of Specialize that say nothing against the function's code, or nothing yet.
var (
	// ErrAlreadyDead means that the runtime had ended before it read the request.
	ErrAlreadyDead = errors.New("the runtime had already ended")
	// ErrNoAnswer means that the runtime hung up while it was loading.
	ErrNoAnswer = errors.New("the runtime ended while loading the code")
)

// Site is where a fetcher works.
type Site struct {
	// CodeRoot is the directory that the runtime reads code from.
	CodeRoot string
	// Runtime is an open connection to the runtime, which the fetcher uses and closes.
	Runtime net.Conn
}

// Endpoint is an address in the terms of package net.
type Endpoint struct {
	Network string `json:"network"`
	Address string `json:"address"`
}

// CodeName is the name, in the code root, at which a runtime of that version expects its code.
func CodeName(environmentVersion int) string {
	if environmentVersion == 1 {
		return "user"
	}
	return "deployarchive"
}
