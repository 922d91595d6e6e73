package logger

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"example.com/fission-bundle/internal/capture"
	"example.com/fission-bundle/internal/sidecar"
)

// checkpointSuffix has the format's version. After a rollback, the files of a newer one are left
// alone, and their pods' logs are read from the start.
const checkpointSuffix = ".v1.json"

// checkpoint is how much of a pod's log the store has. Reading on from an older one sends lines
// again with the same times, and the store skips those.
type checkpoint struct {
	Nameplate sidecar.Nameplate `json:"nameplate"`
	// Each stream has a mark of its own, since the other may be in the middle of a line.
	Stdout mark `json:"stdout"`
	Stderr mark `json:"stderr"`
	// Through is the time of the latest record, and Noted that of the logger's own latest line.
	Through time.Time `json:"through"`
	Noted   time.Time `json:"noted,omitzero"`
	// Ended is set if the files have been removed, and nothing was left unread.
	Ended bool `json:"ended,omitempty"`
}

// mark is a point between two lines of a stream.
type mark struct {
	// File is a segment's id. It is empty at the start of the oldest.
	File   string `json:"file,omitempty"`
	Offset int64  `json:"offset,omitempty"`
	// After, if it is set, leaves out the records up to the first that is later.
	After time.Time     `json:"after,omitzero"`
	State capture.State `json:"state,omitzero"`
}

// checkpoints is a directory with a file for each pod, named as the pod's own directory is.
type checkpoints string

func (c checkpoints) path(pod string) string { return filepath.Join(string(c), pod+checkpointSuffix) }

// open creates the directory, sees that it can be written to, and lists the pods in it.
func (c checkpoints) open() (pods []string, err error) {
	const probe = "probe"
	if err := os.MkdirAll(string(c), 0o700); err != nil {
		return nil, err
	} else if err := errors.Join(c.save(probe, checkpoint{}), c.remove(probe)); err != nil {
		return nil, err
	}
	files, err := os.ReadDir(string(c))
	for _, file := range files {
		if pod, ok := strings.CutSuffix(file.Name(), checkpointSuffix); ok {
			pods = append(pods, pod)
		}
	}
	return pods, err
}

// load returns fs.ErrNotExist if there is none.
func (c checkpoints) load(pod string) (point checkpoint, err error) {
	data, err := os.ReadFile(c.path(pod))
	if err == nil {
		err = json.Unmarshal(data, &point)
	}
	if err == nil && (point.Nameplate.UID == "" || point.Stdout.Offset < 0 || point.Stderr.Offset < 0) {
		err = fmt.Errorf("%s is damaged", c.path(pod))
	}
	return point, err
}

// save does not wait for the disk. If a power cut takes a checkpoint, lines are only sent again.
func (c checkpoints) save(pod string, point checkpoint) error {
	data, err := json.Marshal(point)
	if err != nil {
		return err
	}
	draft := c.path(pod) + ".new"
	if err := os.WriteFile(draft, data, 0o600); err != nil {
		return err
	}
	return os.Rename(draft, c.path(pod))
}

func (c checkpoints) remove(pod string) error {
	_ = os.Remove(c.path(pod) + ".new") // Only a crash leaves one.
	if err := os.Remove(c.path(pod)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
