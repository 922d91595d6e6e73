// Package timer calls functions on a schedule. Package bundle wires
// it up; other programs have no use for it.
package timer

import (
	"context"
	"log/slog"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/mirror"
)

// Config is what the role needs.
type Config struct {
	Mirror  *mirror.Mirror
	Courier *delivery.Courier
	Client  *client.Client
	Log     *slog.Logger
}

// Role is a STUB.
type Role struct{}

// New returns the role, which follows the mirror.
func New(config Config) *Role { return &Role{} }

// Run works until ctx ends, and then lets its calls finish.
func (r *Role) Run(ctx context.Context) error {
	<-ctx.Done()
	return nil
}
