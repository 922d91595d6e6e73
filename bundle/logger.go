package bundle

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"example.com/fission-bundle/internal/logger"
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

// loggerWiring is all that a process with only the logger role does. It reads no resources.
func (b *bundle) loggerWiring() []func(context.Context) error {
	return []func(context.Context) error{b.wireTokens, b.wireInternalListener, b.wireMetrics, b.wireLogs, b.wireLogger, b.wireAnnouncement}
}

func (b *bundle) wireLogger(context.Context) error {
	if !b.runs(Logger) {
		return nil
	}
	role, err := b.newLogger()
	if err == nil {
		b.addInstant("logger", role.Run)
	} else if !b.runsOnlyLogger() { // Functions are not to go unserved for want of their logs.
		b.Log.Warn("the logger cannot run; running the other roles", "error", err)
		return nil
	}
	return err
}

func (b *bundle) newLogger() (*logger.Logger, error) {
	if b.logs == nil {
		return nil, errors.New("the logger sends lines to the storage role; add --storage, or give --storage-url")
	} else if b.DataDir == "" {
		return nil, errors.New("there is no home directory to keep the logger's checkpoints in; give --data-dir")
	}
	return logger.New(logger.Config{
		Dir: cmp.Or(b.NodeLogs.Dir, "/var/log/pods"), Checkpoints: filepath.Join(b.DataDir, "logger"),
		Namespaces: cmp.Or(b.Kubernetes, &Kubernetes{}).Namespaces, Key: b.roleToken, Store: b.logs, Log: b.Log, Metrics: b.metrics,
	})
}
