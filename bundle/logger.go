package bundle

import (
	"context"
	"slices"
)

// NodeLogs are the settings for what functions print on Kubernetes.
type NodeLogs struct {
	// Dir is where the logger finds the logs of its node's pods: /var/log/pods by default.
	Dir string
	// Uncollected tells a pool manager that the cluster has no logger. It says so in each function's log.
	Uncollected bool
}

func (c *Config) runsOnlyLogger() bool {
	return c.runs(Logger) && !slices.ContainsFunc(c.Roles, func(role Role) bool { return role != Logger })
}

// loggerWiring is all that a process with only the logger role does. STUB
func (b *bundle) loggerWiring() []func(context.Context) error { return nil }

func (b *bundle) wireLogger(context.Context) error { return nil } // STUB
