package runner

import (
	"context"
	"io"

	"example.com/fission-bundle/types"
)

// Builder runs builds where a Runner runs instances.
type Builder interface {
	// Build returns once the deployment has been delivered. If ctx ends, it stops the command, and
	// returns the cause. Builds may run side by side.
	Build(ctx context.Context, job Job) error
}

// Job is one build.
type Job struct {
	Environment *types.Environment
	// Package is the name of what is built, in the environment's namespace.
	Package string
	// Source is a literal, or a link to the storage role.
	Source  types.Archive
	Command []string
	// Variables are those that the builder's container takes from secrets and config maps. A pod
	// gets them from its kubelet.
	Variables map[string]string
	// Configuration changes with those, and with any secret or config map that the builder's podspec names.
	Configuration string
	// Log receives the command's output, as early as the builder can tell it.
	Log io.Writer
	// Deliver stores the deployment archive.
	Deliver func(context.Context, io.Reader) error
}
