// Package standin lets a Go handler pose as the Node.js interpreter, so that a benchmark shows the
// cost of what is in front of a function.
package standin

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
)

// Main serves the socket that the process inherits. The handler gets the load request too.
func Main(handler http.Handler) {
	if err := run(handler); err != nil {
		fmt.Fprintln(os.Stderr, os.Args[0]+":", err)
		os.Exit(1)
	}
}

func run(handler http.Handler) error {
	if slices.Contains(os.Args, "-p") { // The bundle asks an interpreter where it is.
		return json.NewEncoder(os.Stdout).Encode(map[string]any{"path": os.Args[0], "version": "99"})
	}
	listener, err := net.FileListener(os.NewFile(3, "listener"))
	if err != nil {
		return err
	}
	return http.Serve(listener, handler)
}
