//go:build !linux

package sandbox

import (
	"context"
	"errors"
)

// InitIfAsked does not return if this process was started to set up a sandbox.
func InitIfAsked([]string) {}

func (s *Sandbox) choose(context.Context, Config) error {
	return errors.New("the sandbox needs Linux; run fission-bundle there, or on Kubernetes")
}

func (s *Sandbox) startConfined(*Process, Spec) error { return errors.ErrUnsupported }
