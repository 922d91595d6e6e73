// Command echo is a runtime that sends a request's body back while it is still arriving.
package main

import (
	"io"
	"net/http"

	"example.com/fission-bundle/test/bench/standin"
)

func main() {
	standin.Main(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The caller checks what comes back.
		_ = http.NewResponseController(w).EnableFullDuplex()
		_, _ = io.Copy(w, r.Body)
	}))
}
