// Two functions in one package. There is no func main: the builder adds it.
package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// Handler is the entry point of a function that names none.
func Handler(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	fmt.Fprintf(w, "Hello from Go, %s!\n", r.URL.Query().Get("name"))
}

// Clock tells the time, in the zone that the function's TZ names.
func Clock(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]time.Time{"now": time.Now()})
}
