package bundle

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/backup"
	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/kube"
)

func TestOnKubernetesABackupSaysWhatToDoInstead(t *testing.T) {
	reply, b := httptest.NewRecorder(), &bundle{cluster: &kube.Cluster{}}
	httpapi.Handle(slog.New(slog.DiscardHandler), b.backupHandler())(reply, httptest.NewRequest(http.MethodGet, backup.Path, nil))
	if reply.Code != http.StatusNotImplemented || !strings.Contains(reply.Body.String(), "snapshot etcd") {
		t.Errorf("got %d: %s", reply.Code, reply.Body)
	}
}
