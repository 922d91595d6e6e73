package binaryenv

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"example.com/fission-bundle/internal/capture"
	"example.com/fission-bundle/internal/lifeline"
	"example.com/fission-bundle/internal/relay"
	"example.com/fission-bundle/types"
)

// ServeHTTP answers one request with one run of the program.
func (f *function) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, kill := context.WithCancel(r.Context())
	defer kill()
	controller := http.NewResponseController(w)
	_ = controller.EnableFullDuplex() // Never refused under HTTP/1.

	cmd := exec.CommandContext(ctx, f.argv[0], f.argv[1:]...)
	cmd.Dir = f.dir
	cmd.Env = append(variables(f.inherited, r), f.own...)
	stderr := &capture.CallWriter{To: f.stderr, RequestID: r.Header.Get(types.HeaderRequestID)}

	var feeding sync.WaitGroup
	defer feeding.Wait()
	out := newReply(w, r)
	err := run(ctx, cmd, out, stderr, func(stdin io.WriteCloser) {
		feeding.Go(func() {
			if feed(stdin, r.Body) != nil {
				kill()
			}
		})
	})

	stderr.EndLine()
	if err != nil && ctx.Err() == nil {
		fmt.Fprintln(stderr, "the function failed:", err)
	}
	switch {
	case err == nil:
		out.finish()
	case ctx.Err() == nil && !out.started:
		out.fail(err)
	default:
		// A cut connection is the only way left to say that the reply is incomplete.
		_ = controller.SetReadDeadline(time.Now())
		panic(http.ErrAbortHandler)
	}
}

// run returns once the program has exited and its output has ended. If ctx ends
// first, or the output cannot be written, it kills the program's process group.
func run(ctx context.Context, cmd *exec.Cmd, out, stderr io.Writer, startFeeding func(stdin io.WriteCloser)) error {
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }

	// Unlike the pipe that exec would make, this one does not wait for a background process.
	errorPipe, drain, err := relay.To(stderr)
	if err != nil {
		return err
	}
	defer drain()
	defer func() { _ = errorPipe.Close() }()
	cmd.Stderr = errorPipe

	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	startFeeding(stdin)
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return errors.Join(err, stdin.Close())
	}
	cut, err := lifeline.Start(cmd)
	if err != nil {
		return fmt.Errorf("cannot start it: %w", err)
	}
	defer cut()

	// A descendant that has left the group survives the kill, and may hold the pipe open.
	defer context.AfterFunc(ctx, func() { _ = stdout.Close() })()
	if _, err := io.Copy(out, stdout); err != nil {
		return errors.Join(err, cmd.Cancel(), cmd.Wait())
	}
	return cmd.Wait()
}

// feed gives the body to the program. It drops what the program leaves unread,
// because closing a connection on unread bytes could lose the reply. If the body
// is cut short, stdin stays open, so that a part is not taken for the whole.
func feed(stdin io.WriteCloser, body io.Reader) error {
	if _, err := io.Copy(forgivingWriter{stdin}, body); err != nil {
		return err
	}
	_ = stdin.Close() // The program's exit may have closed it already.
	return nil
}

// forgivingWriter reports every write as a success.
type forgivingWriter struct{ w io.Writer }

func (f forgivingWriter) Write(data []byte) (int, error) {
	_, _ = f.w.Write(data)
	return len(data), nil
}
