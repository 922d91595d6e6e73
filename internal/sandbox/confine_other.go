//go:build !linux

package sandbox

import (
	"context"
	"errors"
	"os"
)

// InitIfAsked does not return if this process was started to set up a sandbox.
func InitIfAsked([]string) {}

func (s *Sandbox) choose(context.Context, Config) error {
	return errors.New("the sandbox needs Linux; run fission-bundle there, or on Kubernetes")
}

func (s *Sandbox) startConfined(*Process, Spec, *os.File, *os.File) error {
	return errors.ErrUnsupported
}

type idleHelper struct{}

// Prepare has nothing to do.
func (s *Sandbox) Prepare() {}

// Release has nothing to do.
func (s *Sandbox) Release() {}

// CanFork reports whether StartParent may work.
func (s *Sandbox) CanFork() bool { return false }

// Parent exists only on Linux.
type Parent struct{ *Process }

// StartParent always fails.
func (s *Sandbox) StartParent(Spec) (*Parent, error) { return nil, errors.ErrUnsupported }

// Fork always fails.
func (*Parent) Fork(context.Context, Spec) (*Process, error) { return nil, errors.ErrUnsupported }
