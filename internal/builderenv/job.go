package builderenv

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"example.com/fission-bundle/internal/buildstate"
	"example.com/fission-bundle/internal/lifeline"
)

// outputDelay is how long what a command has left running may hold its output open.
const outputDelay = time.Second

// job is a build that has been asked for.
type job struct {
	*server
	command                   []string
	source, workDir, artifact string
}

func (s *server) prepare(body []byte) (j job, err error) {
	var request Request
	if json.Unmarshal(body, &request) != nil || !IsName(request.Source) {
		return j, errors.New("the body must be JSON, with the name of a file of the shared directory in srcPkgFilename")
	}
	j = job{server: s, source: filepath.Join(s.dir, request.Source), workDir: s.dir, artifact: request.Source + "-" + strings.ToLower(rand.Text()[:6])}
	if info, err := os.Stat(j.source); err != nil {
		return j, fmt.Errorf("there is no source: %w", err)
	} else if info.IsDir() {
		j.workDir = j.source
	}
	j.command, err = buildstate.Split(request.Command)
	return j, err
}

// run leaves no process of the command's group behind, however it ends.
func (j job) run(ctx context.Context, output io.Writer) error {
	temporary, err := os.MkdirTemp("", "build")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(temporary) }() // What is left goes with the pod.
	for _, variable := range j.environ {
		if cache, found := strings.CutPrefix(variable, "FISSION_BUILD_CACHE="); found {
			_ = os.MkdirAll(cache, 0o755) // A build that needs it says so.
		}
	}
	// The shell only looks the command up, from the working directory. It reads no argument.
	cmd := exec.Command("/bin/sh", slices.Concat([]string{"-c", `exec "$@"`, "sh"}, j.command)...)
	cmd.Env = slices.Concat([]string{"TMPDIR=" + temporary}, j.environ, []string{"SRC_PKG=" + j.source, "DEPLOY_PKG=" + filepath.Join(j.dir, j.artifact)})
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = j.workDir, output, output, outputDelay
	kills := memoryKills()
	cut, err := lifeline.Start(cmd)
	if err != nil {
		return fmt.Errorf("the build command cannot start: %w", err)
	}
	cut = sync.OnceFunc(cut)
	defer cut()
	defer context.AfterFunc(ctx, cut)()
	switch err := cmd.Wait(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case memoryKills() != kills:
		return ErrMemory
	default:
		return fmt.Errorf("the build command failed: %w", err)
	}
}
