package spec

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/server"
	"example.com/fission-bundle/cmd/fission/internal/specdir"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
)

func TestANamespaceThatIsNotServedIsAFaultOfTheSpecs(t *testing.T) {
	platform := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.String(), "nosuch") {
			w.Header().Set(wire.HeaderReason, string(metav1.StatusReasonBadRequest))
			http.Error(w, "it is not served", http.StatusBadRequest)
			return
		}
		fmt.Fprint(w, "[]")
	}))
	defer platform.Close()
	file := filepath.Join(t.TempDir(), "a.yaml")
	testkit.Must(t, os.WriteFile(file, []byte(`{kind: DeploymentConfig, uid: 1}
--- {kind: ConfigMap, metadata: {name: a}}
--- {kind: ConfigMap, metadata: {name: b, namespace: nosuch}}
--- {kind: ConfigMap, metadata: {name: c, namespace: nosuch}}`), 0o600))
	dir, err := specdir.Load(specdir.Options{Path: filepath.Dir(file), Namespace: "default"})
	testkit.Must(t, err)

	p := &plan{dir: dir, Call: &command.Call{Server: &server.Server{Platform: rest.Direct(platform.Listener.Addr().String(), nil)}}}
	testkit.Must(t, p.checkNamespaces(t.Context()))
	testkit.Same(t, "errors", fmt.Sprint(dir.Problems.Err()), file+`:3: config map "nosuch/b": it is not served`)
}
