package bundle

import "context"

// Logs are the storage role's settings for what functions print. STUB
type Logs struct{}

// wireLogs sets b.logs, unless no storage role is known. STUB
func (b *bundle) wireLogs(context.Context) error { return nil }
