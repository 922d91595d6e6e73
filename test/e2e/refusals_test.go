package e2e

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"net/http"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

func TestARefusalReachesACallerThatSendsAllBeforeItReads(t *testing.T) {
	t.Parallel()
	p := start(t)
	p.deploy("work")
	p.fission("route", "create", "--function", "work", "--url", "/later", "--method", "POST", "--invocation-mode", "async")
	body := make([]byte, 32<<20) // More than the kernel holds for a connection.

	for url, want := range map[string]int{
		p.Router + "/later":                    http.StatusRequestEntityTooLarge,
		p.Router + "/nowhere":                  http.StatusNotFound,
		p.APIServer + "/v2/packages":           http.StatusUnauthorized,
		p.Internal + "/v2/invoke/default/work": http.StatusUnauthorized,
	} {
		for _, last := range []bool{false, true} {
			request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(body))
			testkit.Must(t, err)
			request.Close = last
			status, err := sendThenRead(request)
			if status != want || err != nil {
				t.Errorf("%s, with Connection: close %t: got %d, %v; want %d", url, last, status, err, want)
			}
		}
	}
}

// sendThenRead calls as Python's urllib does.
func sendThenRead(request *http.Request) (status int, err error) {
	conn, err := net.Dial("tcp", request.URL.Host)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	if err := request.Write(conn); err != nil {
		return 0, err
	}
	reply, err := http.ReadResponse(bufio.NewReader(conn), request)
	if err != nil {
		return 0, err
	}
	defer reply.Body.Close()
	_, err = io.Copy(io.Discard, reply.Body)
	return reply.StatusCode, err
}
