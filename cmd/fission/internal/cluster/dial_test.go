package cluster

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"example.com/fission-bundle/internal/testkit"
)

func TestAConnectionSpeaksTLSIfThePodDoes(t *testing.T) {
	for arg, start := range map[string]func(http.Handler) *httptest.Server{
		"--apiserver-cert-file=/tls/apiserver/tls.crt": httptest.NewTLSServer, "--router-cert-file=/tls/router/tls.crt": httptest.NewServer,
	} {
		apiserver := start(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
		t.Cleanup(apiserver.Close)
		raw, err := net.Dial("tcp", apiserver.Listener.Addr().String())
		testkit.Must(t, err)
		conn := securedFor(&corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Args: []string{"--apiserver", arg}}}}}, raw)
		testkit.Must(t, askIfReady(conn))
		testkit.Must(t, askIfReady(conn)) // It is left fit for another request.
		conn.Close()
	}
}
