package backup

import (
	"archive/tar"
	"context"
	"crypto/rand"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/testkit"
)

// counting is a reply that knows how much of it has been sent.
type counting struct {
	*httptest.ResponseRecorder
	sent atomic.Int64
}

func (c *counting) Write(data []byte) (int, error) {
	c.sent.Add(int64(len(data)))
	return c.ResponseRecorder.Write(data)
}

// The storage role's listener would cut one off, if the caller took a minute over what came before.
func TestNoReplyOfTheStorageRoleWaitsForAnotherPartToBeSent(t *testing.T) {
	const size = 1 << 20
	dir, log := datadir.Dir(t.TempDir()), slog.New(slog.DiscardHandler)
	reply := &counting{ResponseRecorder: httptest.NewRecorder()}
	sentWhenCopied := map[string]*atomic.Int64{}
	part := func(name string) *Part {
		noted := new(atomic.Int64)
		sentWhenCopied[name] = noted
		return NewPart(dir, name, func(_ context.Context, to datadir.Dir) error {
			noted.Store(reply.sent.Load())
			noise := make([]byte, size)
			rand.Read(noise)
			return os.WriteFile(filepath.Join(string(to), name), noise, 0o600)
		})
	}
	mux := http.NewServeMux()
	mux.Handle(HoldPath, httpapi.Handle(log, Hold(func() func() { return func() {} }, nil, nil)))
	mux.Handle(LogsPath, httpapi.Handle(log, part("logs").Serve))
	mux.Handle(QueuesPath, httpapi.Handle(log, part("queues").Serve))
	mux.HandleFunc(depot.ArchivesPath, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "[]") })
	server := httptest.NewServer(mux)
	defer server.Close()
	storage, err := rest.New(server.URL, "token")
	testkit.Must(t, err)

	platform := Platform{Resources: part("resources"), Storage: storage}
	testkit.Must(t, platform.Serve(reply, httptest.NewRequest(http.MethodGet, Path, nil)))
	var before int64
	_, err = read(reply.Body, func(entry *tar.Header, _ io.Reader) error {
		if waited := before - sentWhenCopied[entry.Name].Load(); entry.Name != "resources" && waited > size/2 {
			t.Errorf("the %s waited while %d bytes were sent", entry.Name, waited)
		}
		before += entry.Size
		return nil
	})
	testkit.Must(t, err)
	testkit.Same(t, "the bytes of all parts", before, 3*size)
}
