package spec

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"example.com/fission-bundle/cmd/fission/internal/specdir"
)

// labelWithCommit gives each resource the label commit: that which is checked out, or "uncommitted"
// if its file is not as that has it.
func labelWithCommit(ctx context.Context, dir *specdir.Dir) error {
	var failures error
	git := func(args ...string) string {
		out, err := exec.CommandContext(ctx, "git", append([]string{"-C", dir.Path}, args...)...).Output()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			err = errors.New(strings.TrimSpace(string(exit.Stderr)))
		}
		if failures == nil {
			failures = err
		}
		return string(out)
	}
	head, committed := strings.TrimSpace(git("rev-parse", "HEAD")), map[string]bool{}
	for name := range strings.SplitSeq(git("ls-files", "-z"), "\x00") {
		committed[filepath.Join(dir.Path, name)] = true
	}
	for name := range strings.SplitSeq(git("diff", "--name-only", "--relative", "-z", "HEAD"), "\x00") {
		committed[filepath.Join(dir.Path, name)] = false
	}
	if failures != nil {
		return fmt.Errorf("--commitlabel needs git, and specs that are in a repository with a commit: %w", failures)
	}
	for _, declared := range dir.Resources {
		commit := "uncommitted"
		if committed[declared.File] {
			commit = fmt.Sprintf("%.40s", head) // A SHA-256 is too long for a label.
		}
		declared.Object.SetLabels(labels.Merge(declared.Object.GetLabels(), labels.Set{"commit": commit}))
	}
	return nil
}
