package bundle

import "context"

func (b *bundle) wireBuilderManager(context.Context) error { return nil }
