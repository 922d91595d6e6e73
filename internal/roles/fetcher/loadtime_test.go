package fetcher

import (
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/sidecar"
)

func TestASidecarTellsHowLongLoadingTook(t *testing.T) {
	runtime := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no", http.StatusInternalServerError) }))
	defer runtime.Close()
	beside := httptest.NewServer(Sidecar(sidecar.Settings{
		CodeRoot: filepath.Join(newSite(t, nil).Root, runner.CodeDir), RuntimePort: runtime.Listener.Addr().(*net.TCPAddr).Port, TokenDigest: sidecar.Digest("token"),
	}, slog.New(slog.DiscardHandler)))
	defer beside.Close()
	client := sidecar.NewClient(beside.Listener.Addr().String(), "token")
	defer client.Close()

	var load time.Duration
	request, began := code(2, "text"), time.Now()
	request.OnLoad = func(took time.Duration) { load = took }
	err := client.Specialize(t.Context(), sidecar.Assignment{Specialization: request})
	if whole := time.Since(began); err == nil || err.Error() != "no" || load <= 0 || load >= whole {
		t.Errorf("loading took %v of %v, and gave the error %v", load, whole, err)
	}
}
