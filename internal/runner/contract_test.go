package runner_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/roles/fetcher"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/runner/process"
	"example.com/fission-bundle/internal/sandbox"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

func TestProcessesKeepTheContract(t *testing.T) {
	testkit.Need(t, "node")
	box, err := sandbox.New(t.Context(), sandbox.Config{Mode: "off"})
	testkit.Must(t, err)
	r, err := process.New(process.Config{Scratch: t.TempDir(), Sandbox: box, Environ: os.Environ(), NewFetcher: fetcher.New})
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, r.Close()) })
	checkContract(t, r)
}

// checkContract holds a runner to what the pool manager relies on.
func checkContract(t *testing.T, r runner.Runner) {
	_, err := r.Adopt(t.Context())
	testkit.Must(t, err)
	template := runner.Template{Environment: &types.Environment{
		ObjectMeta: metav1.ObjectMeta{Name: "contract", Namespace: "default"},
		Spec:       types.EnvironmentSpec{Version: 3, Runtime: types.Runtime{Image: "node"}},
	}}
	testkit.Must(t, r.Check(t.Context(), template))
	start := func(t *testing.T) runner.Instance {
		inst, err := r.Start(t.Context(), template, func(why error) { t.Error("the start has stalled:", why) })
		testkit.Must(t, err)
		t.Cleanup(func() {
			inst.Kill()
			if inst.Wait() == nil || inst.AwaitNotice() {
				t.Error("an instance that has ended must say how, and give no notice")
			}
		})
		return inst
	}

	t.Run("an instance loads once, and serves at its endpoint", func(t *testing.T) {
		inst := start(t)
		testkit.Must(t, specialize(inst, `module.exports = async () => ({status: 200, body: 'first'})`))
		if specialize(inst, `module.exports = async () => ({status: 200, body: 'second'})`) == nil {
			t.Error("it took a second specialization")
		}
		body, err := call(inst)
		testkit.Must(t, err)
		testkit.Same(t, "the reply", body, "first")
	})
	t.Run("a failure to load is in the runtime's words", func(t *testing.T) {
		wantIn(t, specialize(start(t), `throw new Error('no database')`), "no database")
	})
	t.Run("an end while loading has the last words", func(t *testing.T) {
		err := specialize(start(t), `console.error('farewell'); process.exit(3)`)
		if wantIn(t, err, "exit status 3\nfarewell"); !errors.Is(err, runner.ErrNoAnswer) {
			t.Errorf("%v is not ErrNoAnswer", err)
		}
	})
	t.Run("an instance that has ended does not blame the code", func(t *testing.T) {
		inst := start(t)
		inst.Kill()
		_ = inst.Wait()
		if err := specialize(inst, `module.exports = () => {}`); !errors.Is(err, runner.ErrAlreadyDead) {
			t.Errorf("got %v, want ErrAlreadyDead", err)
		}
	})
	t.Run("terminating asks first", func(t *testing.T) {
		inst := start(t)
		testkit.Must(t, specialize(inst, `process.on('SIGTERM', () => process.exit(7)); module.exports = () => {}`))
		inst.Terminate(time.Minute)
		wantIn(t, inst.Wait(), "exit status 7")
	})
	t.Run("terminating insists after the grace period", func(t *testing.T) {
		inst := start(t)
		testkit.Must(t, specialize(inst, `process.on('SIGTERM', () => {}); module.exports = async () => ({status: 200})`))
		inst.Terminate(time.Second)
		_ = inst.Wait()
		if _, err := call(inst); err == nil {
			t.Error("it still answers")
		}
	})
}

func specialize(inst runner.Instance, code string) error {
	return inst.Specialize(context.Background(), runner.Specialization{
		Load:       types.FunctionLoadRequest{EnvVersion: 3, FunctionMetadata: &metav1.ObjectMeta{Name: "f", Namespace: "default", UID: "1"}},
		Revision:   "r1",
		Deployment: types.Archive{Literal: []byte(code)},
	})
}

func call(inst runner.Instance) (string, error) {
	dial := func(context.Context, string, string) (net.Conn, error) {
		return net.DialTimeout(inst.Endpoint().Network, inst.Endpoint().Address, 5*time.Second)
	}
	reply, err := (&http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}).Get("http://instance/")
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	return string(body), err
}

func wantIn(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}
