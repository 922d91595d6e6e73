package dashboard

import (
	"errors"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"runtime/debug"
	"sync"
)

// recording is a handler's reply, whose body may still be coming.
type recording struct {
	status int
	header http.Header
	body   io.ReadCloser
	// interrupt makes reads of the body fail.
	interrupt func(error)
}

// record runs a handler, and returns at the head of its reply. A router reads a long reply to its end,
// so the handler may outlast the closing of the body.
func record(handler http.Handler, request *http.Request, log *slog.Logger) recording {
	reader, writer := io.Pipe()
	w := &recorder{PipeWriter: writer, header: http.Header{}, head: make(chan recording, 1)}
	go func() {
		defer func() {
			cause := recover() // As under net/http, a panic ends only the reply.
			if cause == nil {
				w.WriteHeader(http.StatusOK)
				writer.CloseWithError(io.EOF)
				return
			}
			if err, _ := cause.(error); !errors.Is(err, http.ErrAbortHandler) {
				log.Error("a call from the dashboard panicked", "cause", cause, "stack", string(debug.Stack()))
			}
			w.WriteHeader(http.StatusBadGateway)
			writer.CloseWithError(io.ErrUnexpectedEOF)
		}()
		handler.ServeHTTP(w, request)
	}()
	reply := <-w.head
	reply.body, reply.interrupt = reader, func(cause error) { writer.CloseWithError(cause) }
	return reply
}

type recorder struct {
	*io.PipeWriter
	header http.Header
	head   chan recording
	begun  sync.Once
}

func (r *recorder) Header() http.Header { return r.header }

func (r *recorder) WriteHeader(status int) {
	if status < http.StatusOK {
		return
	}
	r.begun.Do(func() {
		header := r.header.Clone()
		maps.DeleteFunc(header, func(_ string, values []string) bool { return len(values) == 0 })
		r.head <- recording{status: status, header: header}
	})
}

func (r *recorder) Write(p []byte) (int, error) {
	r.WriteHeader(http.StatusOK)
	return r.PipeWriter.Write(p)
}

// Flush has nothing to do, but a router takes its absence for the caller's.
func (r *recorder) Flush() {}
