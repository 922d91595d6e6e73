// Package logs keeps what functions print. The storage role has the database, and other roles
// reach it through its internal listener.
package logs

import (
	"context"

	"example.com/fission-bundle/internal/wire"
)

// Appender takes lines.
type Appender interface {
	// Append returns once the lines are stored. It skips one that is stored already, so a call that
	// failed can be made again. Each stream of an instance must come in order.
	Append(ctx context.Context, lines []wire.LogLine) error
}

// Reader gives lines back. Its errors carry a status: 400 for a bad cursor, 502 for a database
// that does not answer, 503 for a storage role that does not.
type Reader interface {
	Read(ctx context.Context, query wire.LogQuery) (wire.LogPage, error)
	// Instances names those that have printed a line that the filter selects.
	Instances(ctx context.Context, filter wire.LogFilter) ([]string, error)
	Check(ctx context.Context) wire.Check
}

// Service is the log store, in this process or another.
type Service interface {
	Appender
	Reader
}
