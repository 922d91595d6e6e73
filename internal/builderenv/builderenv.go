// Package builderenv is the server in a builder's image.
package builderenv

import (
	"context"
	"errors"
	"io"
)

// ServeAsTold takes its settings from the variables.
func ServeAsTold(_ context.Context, _ []string, _ io.Writer) error { return errors.ErrUnsupported }
