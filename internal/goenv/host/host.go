//go:build go1.21

// Package host serves a Go function from within its own executable. The builder copies its files
// into the function's module. So it imports only the standard library, and their first lines give
// them their language version whatever that module's is.
package host

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"reflect"
	"runtime/debug"
	"sort"
	"strconv"
	"strings"
	"syscall"
	_ "time/tzdata" // For TZ, since an image may have no time zones.
)

// Main takes over from the runtime, whose arguments are the descriptors of the listener and of the
// connection that awaits the load's outcome, and the entry point. Exports has the package's exported
// functions, and pointers to its exported variables.
func Main(exports map[string]any) {
	if err := takeOver(os.Args[1:], exports); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func takeOver(args []string, exports map[string]any) error {
	if len(args) != 3 {
		return errors.New("this is a Fission function, which only the Go runtime can start; deploy it with: fission fn create --deploy FILE")
	}
	socket, loader := inherit(args[0]), inherit(args[1])
	listener, err := net.FileListener(socket)
	if err := errors.Join(err, socket.Close()); err != nil {
		return err
	}
	stopping := make(chan os.Signal, 1)
	signal.Notify(stopping, syscall.SIGTERM)

	status, text := "200 OK", ""
	handler, err := choose(exports, args[2])
	if err != nil {
		// Like the other runtimes, it stays, so that its end is not mistaken for the cause.
		status, text = "500 Internal Server Error", fmt.Sprintf("entry point %q: %v\n", args[2], err)
		fmt.Fprint(os.Stderr, text)
		handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, text, http.StatusServiceUnavailable) })
	}
	fmt.Fprintf(loader, "HTTP/1.1 %s\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s", status, len(text), text)
	_ = loader.Close() // A loader that has gone ends the instance too.

	var running calls
	server := &http.Server{Handler: guard(handler, running.marking(os.Stderr)), DisableGeneralOptionsHandler: true, ErrorLog: log.New(os.Stderr, "", 0)}
	running.follow(server)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-stopping:
		return server.Shutdown(context.Background()) // The platform sets the time limit.
	}
}

func inherit(descriptor string) *os.File {
	fd, err := strconv.Atoi(descriptor)
	if err != nil {
		return nil // Every use of which fails.
	}
	return os.NewFile(uintptr(fd), "inherited")
}

// choose returns the handler that an entry point names. An empty one means Handler, or the only one.
func choose(exports map[string]any, name string) (http.Handler, error) {
	var names []string
	for candidate, export := range exports {
		if asHandler(export) != nil {
			names = append(names, candidate)
		}
	}
	sort.Strings(names)
	if name == "" && len(names) == 1 {
		name = names[0]
	} else if name == "" && asHandler(exports["Handler"]) != nil {
		name = "Handler"
	}
	export, found := exports[name]
	if handler := asHandler(export); handler != nil {
		return handler, nil
	}

	present := "the package's handlers are " + strings.Join(names, ", ")
	if len(names) == 0 {
		present = "the package has no handler"
	}
	switch {
	case found:
		return nil, fmt.Errorf("%s is nil, or is neither a func(http.ResponseWriter, *http.Request) nor an http.Handler: its type is %s; %s",
			name, strings.TrimPrefix(fmt.Sprintf("%T", export), "*"), present)
	case name == "":
		return nil, fmt.Errorf("name a handler with --entrypoint; %s", present)
	}
	return nil, fmt.Errorf("nothing of that name is exported; %s", present)
}

// asHandler takes a function or a variable's address, and returns nil for what cannot serve.
func asHandler(export any) http.Handler {
	if address := reflect.ValueOf(export); address.Kind() == reflect.Pointer {
		// The methods of a struct, such as http.ServeMux, may need its address.
		if variable := address.Elem(); variable.Kind() != reflect.Struct {
			export = variable.Interface()
		}
	}
	if value := reflect.ValueOf(export); (value.Kind() == reflect.Pointer || value.Kind() == reflect.Func) && value.IsNil() {
		return nil
	}
	switch export := export.(type) {
	case http.Handler:
		return export
	case func(http.ResponseWriter, *http.Request):
		return http.HandlerFunc(export)
	case func(context.Context, http.ResponseWriter, *http.Request):
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { export(r.Context(), w, r) })
	}
	return nil
}

// guard turns a panic into a 500, or into a cut connection if the reply has started.
func guard(handler http.Handler, stderr io.Writer) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := &reply{ResponseWriter: w}
		defer func() {
			cause := recover()
			if cause == nil {
				return
			}
			if cause == any(http.ErrAbortHandler) {
				panic(cause)
			}
			fmt.Fprintf(stderr, "panic: %v\n\n%s", cause, debug.Stack())
			if reply.started {
				panic(http.ErrAbortHandler)
			}
			clear(w.Header())
			http.Error(w, "Internal server error", http.StatusInternalServerError)
		}()
		handler.ServeHTTP(reply, r)
	})
}

// reply notes when it starts. It has each optional method of net/http's own writer, since libraries assert them.
type reply struct {
	http.ResponseWriter
	started bool
}

func (r *reply) start() http.ResponseWriter {
	r.started = true
	return r.ResponseWriter
}

func (r *reply) WriteHeader(status int) {
	r.ResponseWriter.WriteHeader(status)
	r.started = r.started || status >= http.StatusOK || status == http.StatusSwitchingProtocols
}

func (r *reply) Write(data []byte) (int, error)         { return r.start().Write(data) }
func (r *reply) WriteString(text string) (int, error)   { return io.WriteString(r.start(), text) }
func (r *reply) ReadFrom(from io.Reader) (int64, error) { return io.Copy(r.start(), from) }
func (r *reply) FlushError() error                      { return http.NewResponseController(r.start()).Flush() }
func (r *reply) Flush()                                 { _ = r.FlushError() }
func (r *reply) Unwrap() http.ResponseWriter            { return r.ResponseWriter }

func (r *reply) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return http.NewResponseController(r.start()).Hijack()
}

func (r *reply) CloseNotify() <-chan bool {
	return r.ResponseWriter.(interface{ CloseNotify() <-chan bool }).CloseNotify()
}
