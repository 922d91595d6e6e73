// Package goenv is the Go runtime and builder.
package goenv

import (
	"context"
	"errors"
	"io"
)

// ServeAsTold takes its settings from the variables.
func ServeAsTold(_ context.Context, _ []string, _ io.Writer) error { return errors.ErrUnsupported }

// Build takes its settings from the variables.
func Build(_ context.Context, _ []string, _ io.Writer) error { return errors.ErrUnsupported }
