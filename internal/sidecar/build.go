package sidecar

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"

	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/types"
)

// MaxEventLog is the most of a log that one event holds.
const MaxEventLog = 32 << 10

// BuildRequest is all that a fetcher needs for a build.
type BuildRequest struct {
	// Source is a literal, or a link to the storage role.
	Source  types.Archive `json:"source"`
	Command []string      `json:"command"`
}

// BuildEvent is a step of a build. The log comes first, then the deployment, then the end.
type BuildEvent struct {
	Log []byte `json:"log,omitempty"`
	// Data is how many bytes of the deployment follow the event's line.
	Data int64     `json:"data,omitempty"`
	End  *BuildEnd `json:"end,omitempty"`
}

// BuildEnd is the last event.
type BuildEnd struct {
	// Error voids any data that has come.
	Error string `json:"error,omitempty"`
	// Lost says that the error is the builder's failure to answer.
	Lost bool `json:"lost,omitempty"`
	// Reusable says that nothing of the build is left in the shared directory, and the builder is well.
	Reusable bool `json:"reusable,omitempty"`
}

// ErrCutOff is the error for a build whose fetcher or builder has not told its end.
var ErrCutOff = errors.New("the builder's pod did not answer")

// Build runs a job, and reports whether the pod can take another.
func (c Client) Build(ctx context.Context, job runner.Job) (reusable bool, err error) {
	reply, err := c.listener.Open(ctx, rest.Request{Method: http.MethodPost, Path: BuildPath, Body: BuildRequest{job.Source, job.Command}})
	if err != nil {
		return false, fmt.Errorf("%w: %w", ErrCutOff, err)
	}
	defer reply.Body.Close()
	// The pod runs the user's code, so a line is held to the size of the buffer.
	stream := &buildStream{body: bufio.NewReaderSize(reply.Body, 2*MaxEventLog), log: job.Log}
	if err = stream.advance(); err == nil {
		err = job.Deliver(ctx, stream)
	} else if errors.Is(err, io.EOF) {
		err = errors.New("the fetcher sent no deployment")
	}
	return stream.reusable.Load(), err
}

// buildStream reads as the deployment, and passes on the log that it comes across.
type buildStream struct {
	body *bufio.Reader
	log  io.Writer
	// left is what remains of the latest event's data, and end is what reading gives after the last.
	left int64
	end  error
	// reusable may be asked while an upload that has failed is still reading.
	reusable atomic.Bool
}

// advance goes to the next data.
func (s *buildStream) advance() error {
	for s.left <= 0 && s.end == nil {
		var event BuildEvent
		line, err := s.body.ReadSlice('\n')
		if err == nil {
			err = json.Unmarshal(line, &event)
		}
		switch {
		case err != nil:
			s.end = ErrCutOff
		case event.End == nil:
			_, _ = s.log.Write(event.Log) // A build does not fail for its log.
			s.left = event.Data
		default:
			s.reusable.Store(event.End.Reusable)
			if s.end = io.EOF; event.End.Lost {
				s.end = fmt.Errorf("%w: %s", ErrCutOff, event.End.Error)
			} else if event.End.Error != "" {
				s.end = errors.New(event.End.Error)
			}
		}
	}
	return s.end
}

func (s *buildStream) Read(p []byte) (int, error) {
	if err := s.advance(); err != nil {
		return 0, err
	}
	n, err := s.body.Read(p[:min(int64(len(p)), s.left)])
	if s.left -= int64(n); err != nil {
		s.end = ErrCutOff
	}
	return n, s.end
}
