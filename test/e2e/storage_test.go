package e2e

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"syscall"
	"testing"

	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/test/internal/harness"
)

func TestACheckedURLMayGoThoughTheBundleRestarts(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.FileServer(http.Dir("../../examples/binary")))
	defer site.Close()
	p := startBundle(t, newDataDir(t))
	p.fission("env", "create", "--name", "sh", "--image", "binary", "--poolsize", "0")
	p.fission("fn", "create", "--name", "hello", "--env", "sh", "--code", site.URL+"/hello.sh")
	before := p.fission("fn", "test", "--name", "hello")
	site.Close()
	testkit.Must(t, p.Stop())
	testkit.Same(t, "the reply", startBundle(t, p.dataDir).fission("fn", "test", "--name", "hello"), before)
}

func TestAStorageRoleThatIsFinishingATransferMakesWayForItsSuccessor(t *testing.T) {
	t.Parallel()
	api, dataDir := startBundle(t, newDataDir(t), "--apiserver"), newDataDir(t)
	flags := []string{"--storage", "--apiserver-url", api.APIServer, "--token-file", filepath.Join(api.dataDir, "admin-token")}
	old := startBundle(t, dataDir, flags...)
	listener, err := rest.New(old.Internal, api.Token)
	testkit.Must(t, err)
	defer listener.Close()
	archives, content := depot.Archives{Listener: listener}, make([]byte, 64<<20) // More than the sockets hold.
	entry, err := archives.Upload(t.Context(), bytes.NewReader(content), 0, "")
	testkit.Must(t, err)
	slow, _, err := archives.Open(t.Context(), entry.ID)
	testkit.Must(t, err)
	defer slow.Close()

	testkit.Must(t, old.Process.Signal(syscall.SIGTERM))
	testkit.Eventually(t, func() error {
		successor, err := harness.Start(bin, dataDir, flags...)
		if err != nil {
			return err
		}
		return successor.Stop()
	})
	size, err := io.Copy(io.Discard, slow)
	testkit.Must(t, err)
	testkit.Same(t, "what the old one still sent", size, entry.Size)
	testkit.Must(t, old.Wait())
}
