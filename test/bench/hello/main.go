// Command hello is a runtime that does nothing but answer, so that a benchmark shows the cost of
// what is in front of it. It poses as the Node.js interpreter, and serves the socket that it inherits.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "hello:", err)
		os.Exit(1)
	}
}

func run() error {
	if slices.Contains(os.Args, "-p") { // The bundle asks an interpreter where it is.
		return json.NewEncoder(os.Stdout).Encode(map[string]any{"path": os.Args[0], "version": "99"})
	}
	listener, err := net.FileListener(os.NewFile(3, "listener"))
	if err != nil {
		return err
	}
	return http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "hello\n") // A caller that has left cannot be told.
	}))
}
