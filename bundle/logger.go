package bundle

import "context"

// NodeLogs are the settings of the logger. STUB
type NodeLogs struct{}

// loggerWiring is all that a process with the logger role does. STUB
func (b *bundle) loggerWiring() []func(context.Context) error { return nil }
