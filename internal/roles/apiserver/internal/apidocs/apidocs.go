// Package apidocs serves the apiserver's OpenAPI document, which "tools/record.sh references" writes.
package apidocs

import (
	_ "embed" // For the document.
	"io"
	"net/http"
)

// Path is where Fission served its own.
const Path = "/v2/apidocs.json"

//go:embed openapi.json
var document string

// Serve answers with the document.
func Serve(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	_, _ = io.WriteString(w, document) // A client that has left cannot be told.
}
