package fetcher

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/builderenv"
	"example.com/fission-bundle/internal/sidecar"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/workshop"
)

// sourceName is that of the source, in the shared directory.
const sourceName = "source"

func (s *server) build(w http.ResponseWriter, r *http.Request) error {
	var request sidecar.BuildRequest
	// Only once the body has been read to its end does a caller that leaves end the context.
	if body, err := io.ReadAll(r.Body); err != nil || json.Unmarshal(body, &request) != nil || len(request.Command) == 0 {
		return store.BadRequestf("the body must be a source and a command, in JSON")
	}
	if !s.building.TryLock() {
		return store.Errorf(http.StatusConflict, metav1.StatusReasonConflict, "this pod is busy with another build")
	}
	var end sidecar.BuildEnd
	err := s.runBuild(r.Context(), request, events{w})
	if err != nil {
		end.Error = fmt.Sprintf("%.4000s", err)
	}
	end.Lost = errors.Is(err, errNoBuilder)
	end.Reusable = !end.Lost && s.clearSharedDir(r.Context())
	s.building.Unlock()                                    // Before the end is told, since the next build may follow at once.
	_ = events{w}.send(sidecar.BuildEvent{End: &end}, nil) // A caller that has left cannot be told.
	return nil
}

func (s *server) runBuild(ctx context.Context, request sidecar.BuildRequest, out events) error {
	source := filepath.Join(s.CodeRoot, sourceName)
	wrapper, err := workshop.LayOut(ctx, request.Source, source, request.Command)
	if err != nil {
		return err
	}
	if err := shareTree(source); err != nil {
		return err
	}
	artifact, err := s.callBuilder(ctx, strings.Join(request.Command, " "), out.log)
	if err != nil {
		return err
	} else if !builderenv.IsName(artifact) {
		return fmt.Errorf("the builder gave %q as the name of its output, which is no file of %s", artifact, s.CodeRoot)
	}
	output := filepath.Join(s.CodeRoot, artifact)
	if errors.Is(checkReadable(output), fs.ErrPermission) { // It is another user's. If this fails, collecting names the file.
		_, _ = s.callBuilder(ctx, "chmod -R a+rX "+output, func([]byte) {})
	}
	deployment, err := workshop.Collect(output, wrapper)
	if err != nil {
		return err
	}
	defer deployment.Close()
	_, err = io.Copy(out, deployment)
	return err
}

// shareTree lets a builder of any user write in the source, as Fission's scripts do.
func shareTree(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return os.Chmod(path, info.Mode().Perm()|0o666)
	})
}

func checkReadable(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		return file.Close()
	})
}

// clearSharedDir reports whether it is now empty. The builder has to remove what only its user may.
func (s *server) clearSharedDir(ctx context.Context) bool {
	entries, _ := os.ReadDir(s.CodeRoot) // A failure shows below.
	for _, entry := range entries {
		if os.RemoveAll(filepath.Join(s.CodeRoot, entry.Name())) != nil {
			s.askToClean(ctx, entry.Name())
		}
	}
	entries, err := os.ReadDir(s.CodeRoot)
	return err == nil && len(entries) == 0
}

// events is the reply to a request for a build. What is written to it is the deployment.
type events struct{ w http.ResponseWriter }

func (e events) send(event sidecar.BuildEvent, data []byte) error {
	if err := json.NewEncoder(e.w).Encode(event); err != nil {
		return err
	}
	_, err := e.w.Write(data)
	return errors.Join(err, http.NewResponseController(e.w).Flush())
}

func (e events) Write(data []byte) (int, error) {
	return len(data), e.send(sidecar.BuildEvent{Data: int64(len(data))}, data)
}

func (e events) log(text []byte) {
	for part := range slices.Chunk(text, sidecar.MaxEventLog) {
		_ = e.send(sidecar.BuildEvent{Log: part}, nil) // A caller that has left ends the context.
	}
}
