package bundle

// Limits bounds what callers may send. A zero field takes its default.
type Limits struct{}
