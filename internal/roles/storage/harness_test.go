package storage

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-chi/chi/v5"
	"go.uber.org/goleak"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/archive"
	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/depot/shelf"
	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/store/sqlite"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/tokens"
	"example.com/fission-bundle/types"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const grace = time.Hour

// fixture is the role on a directory and a real store. It sweeps only when told to, by a clock of its own.
type fixture struct {
	*Storage
	t        *testing.T
	root     string
	backend  *guardedBackend
	client   *depot.Client
	archives depot.Archives
	now      time.Time
}

// guardedBackend can forbid the namespace "team". As on Kubernetes, a list of all then leaves it out.
type guardedBackend struct {
	store.Backend
	forbidding atomic.Bool
}

func (b *guardedBackend) List(ctx context.Context, kind kinds.Kind, namespace string, options metav1.ListOptions) ([]types.Object, string, error) {
	if b.forbidding.Load() && namespace == "team" {
		return nil, "", store.Errorf(403, metav1.StatusReasonForbidden, "team is forbidden")
	} else if b.forbidding.Load() {
		namespace = "default"
	}
	return b.Backend.List(ctx, kind, namespace, options)
}

func start(t *testing.T) *fixture {
	f := &fixture{t: t, root: t.TempDir(), now: time.Now()}
	resources, err := sqlite.Open(t.Context(), filepath.Join(f.root, "resources.db"))
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, resources.Close()) })
	f.backend = &guardedBackend{Backend: resources}
	f.restart()
	return f
}

// restart puts a new role on the same files.
func (f *fixture) restart() {
	directory, err := shelf.Directory(f.root)
	testkit.Must(f.t, err)
	resources, log := client.Over(f.backend), slog.New(slog.DiscardHandler)
	f.Storage, err = New(Config{
		Shelf: directory, Spool: filepath.Join(f.root, "incoming"), Client: resources, Namespaces: []string{"default", "team"},
		Mirror: mirror.New(resources, log), Key: tokens.Of("token"), MaxSize: 1 << 20, Grace: grace, Log: log,
	})
	testkit.Must(f.t, err)
	mux := chi.NewRouter()
	f.Mount(mux, mux.With(httpapi.RequireToken(log, tokens.Of("token"))))
	server := httptest.NewServer(mux)
	f.t.Cleanup(server.Close)
	f.t.Cleanup(f.downloads.stop)
	listener := rest.Direct(server.Listener.Addr().String(), tokens.Of("token"))
	f.client, f.archives = &depot.Client{Listener: listener, LinkBase: server.URL, Key: tokens.Of("token")}, depot.Archives{Listener: listener}
}

func sumOf(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func (f *fixture) put(content string) types.Archive {
	f.t.Helper()
	stored, err := f.client.Put(f.t.Context(), strings.NewReader(content))
	testkit.Must(f.t, err)
	return stored
}

// fetch gets an archive as a fetcher does, and returns its content or the error's text.
func (f *fixture) fetch(code types.Archive) string {
	path := filepath.Join(f.t.TempDir(), "code")
	link, err := f.client.Link(code)
	if err == nil {
		err = archive.Obtain(f.t.Context(), link, path, true)
	}
	if err != nil {
		return err.Error()
	}
	content, _ := os.ReadFile(path) // The caller compares it.
	return string(content)
}

// wantStored checks which contents the shelf has.
func (f *fixture) wantStored(contents ...string) {
	f.t.Helper()
	got, want := map[string]bool{}, map[string]bool{}
	entries, err := f.config.Shelf.List(f.t.Context())
	testkit.Must(f.t, err)
	for _, entry := range entries {
		got[f.readFile(entry.ID)] = true
	}
	for _, content := range contents {
		want[content] = true
	}
	testkit.Same(f.t, "the archives", got, want)
}

func (f *fixture) path(id string) string { return filepath.Join(f.root, "v1", "sha256", id) }

func (f *fixture) readFile(id string) string {
	content, err := os.ReadFile(f.path(id))
	testkit.Must(f.t, err)
	return string(content)
}

func (f *fixture) awaitSpooled(count int) {
	f.t.Helper()
	testkit.Eventually(f.t, func() error {
		if files, err := os.ReadDir(f.config.Spool); err != nil || len(files) != count {
			return fmt.Errorf("the spool has %v (%w)", files, err)
		}
		return nil
	})
}

func (f *fixture) sweepAfter(wait time.Duration) error {
	f.now = f.now.Add(wait)
	return f.sweep(f.t.Context(), func() time.Time { return f.now })
}

func (f *fixture) createPackage(namespace, name string, source, deployment types.Archive) {
	f.t.Helper()
	pkg := &types.Package{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: types.PackageSpec{Source: source, Deployment: deployment}}
	pkg.Spec.Environment.Name = "env"
	_, err := f.config.Client.Packages(namespace).Create(f.t.Context(), pkg)
	testkit.Must(f.t, err)
}

func (f *fixture) deletePackage(name string) {
	f.t.Helper()
	testkit.Must(f.t, f.config.Client.Packages("default").Delete(f.t.Context(), name, metav1.Preconditions{}))
}

func wantText(t *testing.T, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); !strings.Contains(text, want) {
		t.Errorf("got %q, want %q", text, want)
	}
}
