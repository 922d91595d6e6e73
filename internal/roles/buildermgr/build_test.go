package buildermgr

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/buildstate"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/store/sqlite"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

// workbench stands for the builder and the storage role, whose timing no real one can be made to have.
type workbench struct {
	// puts are the storage role's answers, in turn. After them it takes what it is given.
	puts   []func(io.Reader) error
	builds int
}

func (w *workbench) Build(ctx context.Context, job runner.Job) error {
	w.builds++
	return job.Deliver(ctx, strings.NewReader("built"))
}

func (w *workbench) Link(archive types.Archive) (types.Archive, error) { return archive, nil }

func (w *workbench) Put(_ context.Context, content io.Reader) (types.Archive, error) {
	if len(w.puts) > 0 {
		put := w.puts[0]
		w.puts = w.puts[1:]
		if err := put(content); err != nil {
			return types.Archive{}, err
		}
	}
	stored, err := io.ReadAll(content)
	return types.Archive{Literal: stored}, err
}

// begun returns a build that has not yet run. No mirror tells it of changes to its package.
func begun(t *testing.T, bench *workbench) (b *build, stored func() *types.Package) {
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "store"))
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, store.Close()) })
	config := &Config{Client: client.Over(store), Builder: bench, Archives: bench, Timeout: time.Minute, Log: slog.New(slog.DiscardHandler)}
	packages := config.Client.Packages("default")
	pkg, err := packages.Create(t.Context(), &types.Package{ObjectMeta: metav1.ObjectMeta{Name: "p"},
		Spec: types.PackageSpec{Environment: types.EnvironmentReference{Name: "sh"}, Source: types.Archive{Literal: []byte("source")}}})
	testkit.Must(t, err)
	pkg = buildstate.Current(pkg)
	buildstate.Begin(pkg)
	pkg, err = packages.UpdateStatus(t.Context(), pkg)
	testkit.Must(t, err)
	return &build{Config: config, pkg: pkg, env: &types.Environment{}}, func() *types.Package {
		pkg, err := packages.Get(t.Context(), "p")
		testkit.Must(t, err)
		return buildstate.Current(pkg)
	}
}

func TestABuildOutlastsTheStorageRolesAbsence(t *testing.T) {
	bench := &workbench{puts: []func(io.Reader) error{
		func(io.Reader) error { return errors.New("connection refused") },
		func(content io.Reader) error {
			_, _ = content.Read(make([]byte, 2))
			return errors.New("connection reset")
		},
	}}
	b, stored := begun(t, bench)
	b.run(t.Context())
	testkit.Same(t, "the state", stored().Status.BuildStatus, types.BuildSucceeded)
	testkit.Same(t, "the deployment", string(stored().Spec.Deployment.Literal), "built")
	testkit.Same(t, "the runs of the command", bench.builds, 2)
}

func TestARefusalOfTheDeploymentIsFinal(t *testing.T) {
	b, stored := begun(t, &workbench{puts: []func(io.Reader) error{
		func(io.Reader) error { return apierrors.NewRequestEntityTooLargeError("far too large") },
	}})
	b.run(t.Context())
	if log := stored().Status.BuildLog; stored().Status.BuildStatus != types.BuildFailed || !strings.Contains(log, "far too large") {
		t.Errorf("the build is %s, with the log %q", stored().Status.BuildStatus, log)
	}
}

func TestAChangeAtTheLastMomentIsNotOverwritten(t *testing.T) {
	for want, change := range map[types.BuildStatus]func(*types.PackageSpec){
		types.BuildPending: func(spec *types.PackageSpec) { spec.Source.Literal = []byte("newer") },
		types.BuildNone:    func(spec *types.PackageSpec) { spec.Deployment.Literal = []byte("by hand") },
	} {
		bench := &workbench{}
		b, stored := begun(t, bench)
		changed := b.pkg.DeepCopy()
		change(&changed.Spec)
		bench.puts = append(bench.puts, func(io.Reader) error {
			_, err := b.Client.Packages("default").Update(t.Context(), changed)
			return err
		})
		b.run(t.Context())
		testkit.Same(t, "the spec", stored().Spec, changed.Spec)
		testkit.Same(t, "the state", stored().Status.BuildStatus, want)
	}
}
