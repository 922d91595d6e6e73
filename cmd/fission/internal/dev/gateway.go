package dev

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"syscall"
	"time"

	"example.com/fission-bundle/internal/store/rest"
)

// openGateway gives the function a URL on this machine, for a platform whose router has no known address.
// Its calls go through the apiserver.
func (s *session) openGateway(ctx context.Context) (url string, err error) {
	var listener net.Listener
	for _, port := range s.ports() {
		if listener, err = net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); !errors.Is(err, syscall.EADDRINUSE) {
			break
		}
		err = portTaken(port)
	}
	if err != nil {
		return "", err
	}
	gateway := &http.Server{ReadHeaderTimeout: time.Minute, Handler: &httputil.ReverseProxy{
		Rewrite: func(*httputil.ProxyRequest) {}, Transport: invoker{s}, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	}}
	go func() { _ = gateway.Serve(listener) }() // It ends only by Close.
	context.AfterFunc(ctx, func() { _ = gateway.Close() })
	return "http://" + listener.Addr().String(), nil
}

type invoker struct{ *session }

// RoundTrip shows the function the path that its route would.
func (i invoker) RoundTrip(r *http.Request) (*http.Response, error) {
	target, route := r.URL.EscapedPath(), i.route.Spec
	below, found := strings.CutPrefix(target, strings.TrimRight(route.Prefix, "/"))
	switch {
	case route.Prefix == "":
		target = ""
	case !route.KeepPrefix && found && (below == "" || below[0] == '/'):
		target = below
	}
	if r.URL.RawQuery != "" {
		target += "?" + r.URL.RawQuery
	}
	call := rest.Invocation{Namespace: i.Namespace, Function: i.function.Name, Method: r.Method, Target: target, Header: r.Header}
	if r.Body != nil {
		call.Body = r.Body
	}
	return i.Platform.Invoke(r.Context(), call)
}
