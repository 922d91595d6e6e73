package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/broker/natstest"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/test/internal/harness"
)

// writeCertificate writes a new one, which is its own authority, and its key.
func writeCertificate(t *testing.T, dir string) (certFile, keyFile string) {
	certFile, keyFile = filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key")
	certificate, key := natstest.Certificate(t)
	testkit.Must(t, os.WriteFile(certFile, certificate, 0o600))
	testkit.Must(t, os.WriteFile(keyFile, key, 0o600))
	return certFile, keyFile
}

// run runs the CLI with only these variables, and returns all that it printed.
func (p *platform) run(variables []string, args ...string) (string, error) {
	cmd := p.Command(args...)
	cmd.Env = variables
	output, err := cmd.CombinedOutput()
	return string(output), err
}

// locally runs the CLI as the bundle's own user would, with nothing but connection.json.
func (p *platform) locally(args ...string) string {
	p.t.Helper()
	output, err := p.run([]string{"FISSION_DATA_DIR=" + p.dataDir}, args...)
	if err != nil {
		p.t.Fatalf("fission %q: %v\n%s", args, err, output)
	}
	return output
}

func trusting(t *testing.T, certificates ...[]byte) *http.Client {
	authorities := x509.NewCertPool()
	for _, certificate := range certificates {
		testkit.Same(t, "whether it is a certificate", authorities.AppendCertsFromPEM(certificate), true)
	}
	return &http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: authorities}}}
}

func TestTheRouterServesOverTLSWhileItsCertificateIsReplaced(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "node")
	certFile, keyFile := writeCertificate(t, t.TempDir())
	old, err := os.ReadFile(certFile)
	testkit.Must(t, err)
	renewed, renewedKey := natstest.Certificate(t)
	p := start(t, "--router-cert-file", certFile, "--router-key-file", keyFile)
	p.fission("fn", "create", "--name", "echo", "--env", "node", "--code", "testdata/headers.js", "--url", "/echo")
	answers := func(certificates ...[]byte) reply {
		return readReply(trusting(t, certificates...).Get(p.Router + "/echo"))
	}
	if got := answers(old); !strings.Contains(got.body, `"x-forwarded-proto":"https"`) {
		t.Fatalf("got %+v from %s", got, p.Router)
	}
	testkit.Same(t, "plain HTTP", get(strings.Replace(p.Router, "https", "http", 1)+"/echo").status, http.StatusBadRequest)
	socket, _, err := websocket.Dial(t.Context(), p.Router+"/echo", &websocket.DialOptions{HTTPClient: trusting(t, old)})
	testkit.Must(t, err)
	defer func() { _ = socket.CloseNow() }()

	defer keepCalling(t, func() reply { return answers(old, renewed) })()
	p.rewrite(certFile, string(renewed), "does not match")
	testkit.Same(t, "the old one, while the key is not the new one's", answers(old).status, http.StatusOK)
	p.rewrite(certFile, string(old)+string(renewed[:100]), "cut off")
	testkit.Must(t, os.WriteFile(certFile, renewed, 0o600))
	p.rewrite(keyFile, string(renewedKey), "reloaded")
	testkit.Same(t, "the new one", answers(renewed).status, http.StatusOK)

	testkit.Must(t, socket.Write(t.Context(), websocket.MessageText, []byte("still there?")))
	_, _, err = socket.Read(t.Context())
	testkit.Must(t, err)
}

func TestClientsCheckTheAPIServersCertificate(t *testing.T) {
	t.Parallel()
	certFile, keyFile := writeCertificate(t, t.TempDir())
	p := startBundle(t, newDataDir(t), "--apiserver", "--apiserver-cert-file", certFile, "--apiserver-key-file", keyFile)
	testkit.Same(t, "whether connection.json has https", strings.HasPrefix(p.APIServer, "https://"), true)
	p.locally("env", "list")
	p.locally("env", "list", "--server", strings.Replace(p.APIServer, "127.0.0.1", "localhost", 1))

	remote := []string{"FISSION_URL=" + p.APIServer, "FISSION_TOKEN=" + p.Token}
	if output, err := p.run(remote, "env", "list"); err == nil || !strings.Contains(output, "--ca-file") {
		t.Errorf("with no authority, the CLI says %v: %s", err, output)
	}
	if output, err := p.run(append(remote, "FISSION_CA_FILE="+certFile), "env", "list"); err != nil {
		t.Errorf("with the authority, the CLI says %v: %s", err, output)
	}
	for caFile, works := range map[string]bool{certFile: true, "": false} {
		c, err := client.New(client.Config{URL: p.APIServer, Token: p.Token, CAFile: caFile})
		testkit.Must(t, err)
		_, err = c.Functions("default").List(t.Context(), metav1.ListOptions{})
		testkit.Same(t, fmt.Sprintf("the Go client with %q (%v)", caFile, err), err == nil, works)
	}
	role := []string{"--poolmgr", "--apiserver-url", p.APIServer, "--token-file", filepath.Join(p.dataDir, "role-token")}
	if _, err := harness.Start(bin, newDataDir(t), role...); !strings.Contains(fmt.Sprint(err), "--apiserver-ca-file") {
		t.Errorf("with no authority, a role says: %v", err)
	}
	startBundle(t, newDataDir(t), append(role, "--apiserver-ca-file", certFile)...) // It serves once it has read the resources.

	connection := filepath.Join(p.dataDir, "connection.json")
	stale, err := os.ReadFile(connection)
	testkit.Must(t, err)
	renewed, key := natstest.Certificate(t)
	testkit.Must(t, os.WriteFile(certFile, renewed, 0o600))
	p.rewrite(keyFile, string(key), "reloaded")
	p.locally("env", "list")
	testkit.Must(t, os.WriteFile(connection, stale, 0o600))
	if output, err := p.run([]string{"FISSION_DATA_DIR=" + p.dataDir}, "env", "list"); err == nil || !strings.Contains(output, "is not the one in connection.json") {
		t.Errorf("with another certificate in connection.json, the CLI says %v: %s", err, output)
	}
}
