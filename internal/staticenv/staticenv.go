// Package staticenv is the runtime that serves a package's files.
package staticenv

import (
	"context"
	"errors"
	"io"
)

// ServeAsTold takes its settings from the variables.
func ServeAsTold(_ context.Context, _ []string, _ io.Writer) error { return errors.ErrUnsupported }
