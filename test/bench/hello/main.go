// Command hello is a runtime that does nothing but answer.
package main

import (
	"io"
	"net/http"

	"example.com/fission-bundle/test/bench/standin"
)

func main() {
	standin.Main(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "hello\n") // A caller that has left cannot be told.
	}))
}
