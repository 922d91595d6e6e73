package buildermgr

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/types"
)

// maxDeliveries is how often a command is run for a storage role that keeps going away in mid-upload.
const maxDeliveries = 3

// errBrokenOff is the error for an upload that may work another time, but has used up its input.
var errBrokenOff = errors.New("the upload of the deployment broke off")

// buildAndStore runs the command again if its output is lost on the way to the storage role. Keeping
// a copy for that rare case would cost every build the disk space.
func (b *build) buildAndStore(ctx context.Context, job runner.Job) (deployment types.Archive, err error) {
	job.Deliver = func(ctx context.Context, content io.Reader) (err error) {
		deployment, err = b.deliver(ctx, content)
		return err
	}
	for attempt := 1; ; attempt++ {
		if source := b.pkg.Spec.Source; source.URL != "" {
			if job.Source, err = b.Archives.Link(source); err != nil {
				return deployment, fmt.Errorf("the source is out of reach: %w", err)
			}
		}
		if err = b.Builder.Build(ctx, job); !errors.Is(err, errBrokenOff) || attempt == maxDeliveries || !pause(ctx, retryInterval) {
			return deployment, err
		}
		fmt.Fprintf(&b.output, "Building again, since %v\n", err)
	}
}

// deliver waits for a storage role that is away, for as long as the build may take.
func (b *build) deliver(ctx context.Context, content io.Reader) (types.Archive, error) {
	for told := false; ; told = true {
		sent := &upload{content: content}
		stored, err := b.Archives.Put(ctx, sent)
		used, readErr := sent.withdraw()
		switch {
		case err == nil:
			return stored, nil
		case readErr != nil:
			return stored, readErr
		case isRefusal(err):
			return stored, fmt.Errorf("the storage role does not take the deployment: %w", err)
		case used:
			return stored, fmt.Errorf("%w: %w", errBrokenOff, err)
		case !told && ctx.Err() == nil:
			fmt.Fprintf(&b.output, "Waiting for the storage role: %v\n", err)
		}
		if !pause(ctx, retryInterval) {
			return stored, fmt.Errorf("the storage role was away (%w), and %w", err, context.Cause(ctx))
		}
	}
}

func isRefusal(err error) bool {
	status, answered := errors.AsType[*apierrors.StatusError](err)
	return answered && (status.ErrStatus.Code < http.StatusInternalServerError || status.ErrStatus.Code == http.StatusInsufficientStorage)
}

// upload lends a reader to one attempt. An HTTP client may go on reading after its call has failed.
type upload struct {
	content io.Reader

	mu              sync.Mutex
	used, withdrawn bool
	failure         error
}

func (u *upload) Read(p []byte) (int, error) {
	u.mu.Lock()
	withdrawn := u.withdrawn
	u.used = true
	u.mu.Unlock()
	if withdrawn {
		return 0, io.ErrClosedPipe
	}
	n, err := u.content.Read(p)
	if err != nil && err != io.EOF {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.failure = err
	}
	return n, err
}

// withdraw reports whether any of the content was read, and if that failed, how.
func (u *upload) withdraw() (used bool, failure error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.withdrawn = true
	return u.used, u.failure
}
