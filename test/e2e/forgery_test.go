package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/fission-bundle/internal/broker/natstest"
	"example.com/fission-bundle/internal/functionapi"
	"example.com/fission-bundle/internal/testkit"
)

// forgedHeaders has each header that the platform sets, in each spelling that some runtime would take for it.
func forgedHeaders() http.Header {
	header := http.Header{}
	for _, name := range []string{
		"X-Fission-Function-Name", "X-Fission-Function-Uid", "X-Fission-Params-Id", "X-Fission-Full-Url", "X-Fission-Request-Id",
		"X-Fission-Delivery-Id", "X-Fission-Delivery-Attempt", "X-Fission-Timer-Name", "X-Fission-MQTrigger-Topic", "X-Fission-MQTrigger-Subject",
		"X-Fission-Replay-Target", "X-Fission-Of-A-Later-Release", "X-Kubernetes-Event-Type", "X-Kubernetes-Object-Type",
		"X-Forwarded-For", "X-Forwarded-Proto", "X-Forwarded-Host",
	} {
		for _, spelling := range []string{strings.ToLower(name), strings.ReplaceAll(name, "-", "_"), strings.Replace(name, "-", ".", 1)} {
			header[spelling] = []string{"/forged value"}
		}
	}
	header["X-Own_Header"] = []string{"genuine"}
	return header
}

func TestNoCallerCanForgeThePlatformsHeaders(t *testing.T) {
	t.Parallel()
	reports := make(chan string, 1)
	witness := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // What is cut off lacks the genuine header.
		reports <- string(body)
	}))
	t.Cleanup(witness.Close)
	p := start(t)
	p.fission("fn", "create", "--name", "echo", "--env", "node", "--code", "testdata/headers.js", "--url", "/echo/{id}", "--method", "GET,POST",
		"--env-var", "WITNESS="+witness.URL)
	witnessed := func(way string) (seen struct{ Token string }) {
		t.Helper()
		select {
		case report := <-reports:
			if strings.Contains(report, "forged") || !strings.Contains(report, "genuine") {
				t.Errorf("%s, the function sees %s", way, report)
			}
			testkit.Must(t, json.Unmarshal([]byte(report), &seen))
		case <-time.After(time.Minute):
			t.Fatalf("%s, the function is not called", way)
		}
		return seen
	}
	post := func(url, token, mode string, body []byte) reply {
		request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(body))
		testkit.Must(t, err)
		request.Header = forgedHeaders()
		request.Header.Set("Authorization", "Bearer "+token)
		request.Header.Set("X-Fission-Invoke-Mode", mode)
		return readReply(newClient().Do(request))
	}

	post(p.Router+"/echo/1", "", "sync", nil)
	ofFunction := witnessed("by a route").Token
	for url, token := range map[string]string{
		p.Router + "/echo/1": "", p.APIServer + "/v2/invoke/default/echo": p.Token, p.Internal + "/v2/invoke/default/echo": p.Token,
		p.Internal + "/fission-function/echo": p.Token, p.Internal + functionapi.Path + "/functions/echo": ofFunction,
	} {
		for _, mode := range []string{"sync", "async"} {
			post(url, token, mode, nil)
			witnessed(mode + " at " + url)
		}
	}
	for _, listener := range []string{p.APIServer, p.Internal} {
		post(listener+"/v2/invoke/queued:default/echo", p.Token, "sync", nil).wantFailure(t, http.StatusNotFound, "function_not_found")
	}

	args, pairs := []string{"fn", "test", "--name", "echo"}, [][2]string{}
	for name, values := range forgedHeaders() {
		args, pairs = append(args, "-H", name+":"+values[0]), append(pairs, [2]string{name, values[0]})
	}
	p.fission(args...)
	witnessed("by fn test")
	form, err := json.Marshal(map[string]any{"method": "GET", "headers": pairs})
	testkit.Must(t, err)
	post(p.APIServer+"/v2/dashboard/functions/echo/call", p.Token, "", form)
	witnessed("by the dashboard's form")

	socket, _, err := websocket.Dial(t.Context(), p.Router+"/echo/1", &websocket.DialOptions{HTTPHeader: forgedHeaders()})
	testkit.Must(t, err)
	witnessed("by a WebSocket")
	_ = socket.CloseNow() // The function has had its say.

	conn, err := net.Dial("tcp", strings.TrimPrefix(p.Router, "http://"))
	testkit.Must(t, err)
	defer conn.Close()
	fmt.Fprint(conn, "POST /echo/1 HTTP/1.1\r\nHost: a\r\nX-Own: genuine\r\nTrailer: X-Fission-Delivery-Id\r\nTransfer-Encoding: chunked\r\n\r\n",
		"1\r\nx\r\n0\r\nX-Fission-Delivery-Id: forged\r\n\r\n")
	testkit.Same(t, "the reply to trailers", readReply(http.ReadResponse(bufio.NewReader(conn), nil)).status, http.StatusOK)
	witnessed("with trailers")

	broker := natstest.Start(t, func(*server.Options) {})
	js := broker.Connect()
	_, err = js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "IN", Subjects: []string{"in"}})
	testkit.Must(t, err)
	p.fission("mqt", "create", "--name", "in", "--function", "echo", "--mqtkind", "keda", "--topic", "in",
		"--metadata", "natsServer="+broker.Addr, "--metadata", "stream=IN")
	p.fission("mqt", "wait", "--name", "in", "--for", "condition=Ready")
	_, err = js.PublishMsg(t.Context(), &nats.Msg{Subject: "in", Header: nats.Header(forgedHeaders())})
	testkit.Must(t, err)
	witnessed("by a message")
}
