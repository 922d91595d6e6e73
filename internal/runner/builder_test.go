package runner_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/builderenv"
	"example.com/fission-bundle/internal/roles/fetcher"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/runner/process"
	"example.com/fission-bundle/internal/sandbox"
	"example.com/fission-bundle/internal/sidecar"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

func TestProcessesKeepTheBuildersContract(t *testing.T) {
	box, err := sandbox.New(t.Context(), sandbox.Config{Mode: "off"})
	testkit.Must(t, err)
	b, err := process.NewBuilder(process.Config{Scratch: t.TempDir(), Cache: t.TempDir(), Sandbox: box, Environ: os.Environ()})
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, b.Close()) })
	checkBuilderContract(t, b, processHasEnded)
}

// The two programs of a builder's pod need no cluster.
func TestTheProgramsOfAPodKeepTheBuildersContract(t *testing.T) {
	shared := t.TempDir()
	builder := httptest.NewServer(builderenv.Handler(shared, append(os.Environ(), "FISSION_BUILD_CACHE="+t.TempDir())))
	defer builder.Close()
	beside := httptest.NewServer(fetcher.Sidecar(sidecar.Settings{
		RuntimePort: builder.Listener.Addr().(*net.TCPAddr).Port, CodeRoot: shared, Builds: true, TokenDigest: sidecar.Digest("a token"),
	}, slog.New(slog.DiscardHandler)))
	defer beside.Close()
	checkBuilderContract(t, onePod{t, sidecar.NewClient(beside.Listener.Addr().String(), "a token")}, processHasEnded)
}

type onePod struct {
	t       *testing.T
	fetcher sidecar.Client
}

func (p onePod) Build(ctx context.Context, job runner.Job) error {
	reusable, err := p.fetcher.Build(ctx, job)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if !reusable {
		p.t.Errorf("the pod cannot be used again, after: %v", err)
	}
	return err
}

func processHasEnded(pid string) error {
	state, err := exec.Command("ps", "-o", "stat=", "-p", pid).Output() // It fails for a process that is gone.
	if errors.Is(err, exec.ErrNotFound) {
		return err
	} else if state = bytes.TrimSpace(state); len(state) > 0 && state[0] != 'Z' {
		return fmt.Errorf("process %s still runs", pid)
	}
	return nil
}

// checkBuilderContract holds a builder to what the builder manager relies on.
func checkBuilderContract(t *testing.T, b runner.Builder, hasEnded func(pid string) error) {
	env := &types.Environment{
		ObjectMeta: metav1.ObjectMeta{Name: "contract", Namespace: "default"},
		Spec:       types.EnvironmentSpec{Version: 3, Builder: types.Builder{Image: "binary"}},
	}
	noise := make([]byte, 200<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // It never fails.
	build := func(ctx context.Context, script string, log io.Writer) (deployment []byte, err error) {
		var source bytes.Buffer
		zipped := zip.NewWriter(&source)
		for name, content := range map[string][]byte{"build.sh": []byte("#!/bin/sh\n" + script), "noise": noise} {
			file, err := zipped.Create(name)
			testkit.Must(t, err)
			_, _ = file.Write(content) // Close reports it.
		}
		testkit.Must(t, zipped.Close())
		err = b.Build(ctx, runner.Job{
			Environment: env, Package: "p", Source: types.Archive{Literal: source.Bytes()}, Command: []string{"./build.sh", "an", "*"}, Log: log,
			Deliver: func(_ context.Context, content io.Reader) (err error) {
				deployment, err = io.ReadAll(content)
				return err
			},
		})
		return deployment, err
	}

	t.Run("a command runs in its source, and a file is delivered as it is", func(t *testing.T) {
		var log bytes.Buffer
		deployment, err := build(t.Context(), `[ ! -e "$DEPLOY_PKG" ] && cmp noise "$SRC_PKG/noise" && cp noise "$DEPLOY_PKG"
			echo "$1 $2"; echo complaint >&2; echo kept > "$FISSION_BUILD_CACHE/note"`, &log)
		testkit.Must(t, err)
		testkit.Same(t, "the log", log.String(), "an *\ncomplaint\n")
		testkit.Same(t, "the deployment is the file", bytes.Equal(deployment, noise), true)
	})
	t.Run("a failure has its status and its log", func(t *testing.T) {
		var log bytes.Buffer
		deployment, err := build(t.Context(), `cp noise "$DEPLOY_PKG"; echo no luck; exit 3`, &log)
		wantIn(t, err, "exit status 3")
		testkit.Same(t, "the log", log.String(), "no luck\n")
		testkit.Same(t, "the deployment's size", len(deployment), 0)
	})
	t.Run("no output is a failure", func(t *testing.T) {
		_, err := build(t.Context(), `mkdir "$DEPLOY_PKG"`, io.Discard)
		wantIn(t, err, "wrote nothing to DEPLOY_PKG")
	})
	t.Run("the cache is kept, and a directory is delivered as a zip", func(t *testing.T) {
		deployment, err := build(t.Context(), `mkdir "$DEPLOY_PKG" && cp "$FISSION_BUILD_CACHE/note" "$DEPLOY_PKG"`, io.Discard)
		testkit.Must(t, err)
		zipped, err := zip.NewReader(bytes.NewReader(deployment), int64(len(deployment)))
		testkit.Must(t, err)
		testkit.Same(t, "the file", zipped.File[0].Name, "note")
	})
	t.Run("the log is live, and the end of the context stops all that the command has started", func(t *testing.T) {
		ctx, cancel := context.WithCancelCause(t.Context())
		defer cancel(nil)
		cause, pids := errors.New("no longer wanted"), make(chan string, 1)
		_, err := build(ctx, "sleep 600 &\necho $!\nwait", writerFunc(func(line []byte) {
			if len(line) > 0 {
				pids <- strings.TrimSpace(string(line))
				cancel(cause)
			}
		}))
		if !errors.Is(err, cause) {
			t.Fatalf("got %v, want the context's cause", err)
		}
		pid := <-pids
		testkit.Eventually(t, func() error { return hasEnded(pid) })
	})
}

type writerFunc func([]byte)

func (w writerFunc) Write(p []byte) (int, error) {
	w(p)
	return len(p), nil
}
