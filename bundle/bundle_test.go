package bundle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"testing"

	"go.uber.org/goleak"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestStagesStartInOrderAndAFailureStopsThemInReverse(t *testing.T) {
	var events []string // Stages take turns, or the race detector says so.
	steady := func(name string) stage {
		return stage{name, func(ctx context.Context, started func()) error {
			events = append(events, "start "+name)
			started()
			<-ctx.Done()
			events = append(events, "stop "+name)
			return nil
		}}
	}
	failing := stage{"third", func(context.Context, func()) error { return errors.New("no disk") }}
	err := runStages(t.Context(), []stage{steady("first"), steady("second"), failing, steady("fourth")},
		func() { events = append(events, "stopping") })

	want := []string{"start first", "start second", "stopping", "stop second", "stop first"}
	if !slices.Equal(events, want) || fmt.Sprint(err) != "third: no disk" {
		t.Errorf("got %q, %v", events, err)
	}
}

// TestAGoProgramCanRunThePlatform uses the exported API alone. TestMain checks that Run leaves nothing running.
func TestAGoProgramCanRunThePlatform(t *testing.T) {
	config := Config{
		DataDir: t.TempDir(), APIServerAddr: "127.0.0.1:0", RouterAddr: "127.0.0.1:0",
		Python: testkit.Need(t, "python3"), Environ: os.Environ(),
	}
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- Run(ctx, config) }()
	defer func() {
		stop()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	}()
	var at datadir.Connection
	testkit.Eventually(t, func() (err error) {
		at, err = datadir.Dir(config.DataDir).Connection()
		return err
	})
	c, err := client.New(client.Config{URL: at.APIServer, Token: at.Token})
	if err != nil {
		t.Fatal(err)
	}

	// Each refers to one that does not exist yet: the order must not matter.
	meta := metav1.ObjectMeta{Name: "hello"}
	route, fn := &types.HTTPTrigger{ObjectMeta: meta}, &types.Function{ObjectMeta: meta}
	pkg, env := &types.Package{ObjectMeta: meta}, &types.Environment{ObjectMeta: meta}
	route.Spec = types.HTTPTriggerSpec{RelativeURL: "/hello", Method: http.MethodGet,
		FunctionReference: types.FunctionReference{Type: types.ReferenceByName, Name: "hello"}}
	fn.Spec.Environment.Name, fn.Spec.Package.PackageRef.Name = "hello", "hello"
	pkg.Spec.Environment.Name, pkg.Spec.Deployment.Literal = "hello", []byte("def main():\n    return 'hi'\n")
	env.Spec.Version, env.Spec.Runtime.Image = 1, "python"
	if err := errors.Join(create(ctx, c, route), create(ctx, c, fn), create(ctx, c, pkg), create(ctx, c, env)); err != nil {
		t.Fatal(err)
	}
	testkit.Eventually(t, func() error {
		reply, err := http.Get(at.Router + "/hello")
		if err != nil {
			return err
		}
		defer reply.Body.Close()
		if body, _ := io.ReadAll(reply.Body); string(body) != "hi" {
			return fmt.Errorf("the reply is %s", body)
		}
		return nil
	})
}

func create[T types.Object](ctx context.Context, c *client.Client, object T) error {
	_, err := client.Of[T](c, "").Create(ctx, object)
	return err
}
