// The function behind TestContract, whose query's "do" picks the behaviour, and a handler of each other form.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"time"
)

func waitAt(gate string) {
	log.Print("waiting at ", gate)
	for _, err := os.Stat(gate); err != nil; _, err = os.Stat(gate) {
		time.Sleep(5 * time.Millisecond)
	}
}

func send(w http.ResponseWriter, text string) {
	fmt.Fprint(w, text)
	w.(http.Flusher).Flush()
}

func Handler(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Query().Get("do") {
	case "count":
		size, err := io.Copy(io.Discard, r.Body)
		if err != nil {
			w.WriteHeader(http.StatusBadRequest)
		}
		fmt.Fprint(w, size)
	case "fail":
		panic("out of luck")
	case "wait":
		waitAt(r.URL.Query().Get("gate"))
		fmt.Fprint(w, "released")
	case "talk":
		gate := r.URL.Query().Get("gate")
		slog.Info(gate + " begins")
		waitAt(gate)
		log.Printf("%s goes on\n%s ends", gate, gate)
		fmt.Fprint(w, "released")
	case "stream":
		send(w, "first\n")
		waitAt(r.URL.Query().Get("gate"))
		send(w, "second\n")
	case "endless":
		for ; r.Context().Err() == nil; time.Sleep(5 * time.Millisecond) {
			send(w, "more\n")
		}
		panic(http.ErrAbortHandler)
	case "break":
		send(w, "first\n")
		panic("broken stream")
	case "hijack":
		conn, rest, _ := w.(http.Hijacker).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "yours\n")
		io.Copy(conn, rest)
	default:
		fmt.Fprint(w, r.Method, " ", r.RequestURI)
	}
}

func WithContext(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	fmt.Fprint(w, ctx == r.Context())
}

func says(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, text) }
}

var (
	Interface http.Handler = says("interface")
	Func                   = says("func")
	Pointer                = http.NewServeMux()
	Struct    http.ServeMux
	Unset     http.HandlerFunc
	Number    = 1
	Variables = says(os.Getenv("GREETING") + "|" + fromChild() + "|" + fmt.Sprint(time.Unix(0, 0).Hour()) + "|" + os.Getenv("KEPT"))
)

func fromChild() string {
	seen, _ := exec.Command("sh", "-c", `printf %s "$GREETING"`).Output()
	return string(seen)
}

func init() {
	Pointer.Handle("/", says("pointer"))
	Struct.Handle("/", says("struct"))
	if os.Getenv("PANIC") != "" {
		panic("no start")
	}
}

func Generic[T any](T, T) {}

func main() { log.Fatal(http.ListenAndServe("localhost:0", Interface)) }
