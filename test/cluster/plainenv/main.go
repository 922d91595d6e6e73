// Command plainenv is a runtime that knows only Fission's load protocol, as its stock images do. It
// has no route for health, takes load requests at any time, and closes idle connections.
//
// A function's code is the text that it answers with. With -serve, it is an image that is a
// function in itself. Under the name builder, it stands for a stock builder in the same way.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"
)

func main() {
	if filepath.Base(os.Args[0]) == "builder" {
		log.Fatal(serveBuilds(os.Args[1]))
	}
	port := flag.String("port", "8888", "the port to listen on")
	text := flag.String("serve", "", "answer with this text, with $VARIABLES expanded, and load nothing")
	flag.Parse()

	var code atomic.Pointer[string]
	load := func(w http.ResponseWriter, version, path string) {
		content, err := os.ReadFile(path)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		code.Store(new(fmt.Sprintf("%s %s %s", version, path, content)))
	}
	if *text != "" {
		code.Store(new(os.ExpandEnv(*text) + "\n"))
	} else {
		http.HandleFunc("/specialize", func(w http.ResponseWriter, _ *http.Request) { load(w, "v1", "/userfunc/user") })
		http.HandleFunc("/v2/specialize", func(w http.ResponseWriter, r *http.Request) {
			var request struct{ FilePath, FunctionName string }
			_ = json.NewDecoder(r.Body).Decode(&request) // With no path, loading fails.
			load(w, "v2", filepath.Join(request.FilePath, request.FunctionName))
		})
	}
	http.HandleFunc("/hello", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "hello") }) // For benchmarks.
	http.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		host, _ := os.Hostname()
		w.Header().Set("X-Pod", host)
		if loaded := code.Load(); loaded != nil {
			fmt.Fprint(w, *loaded)
		} else {
			http.Error(w, "not specialized", http.StatusInternalServerError)
		}
	})
	log.Fatal((&http.Server{Addr: ":" + *port, IdleTimeout: 300 * time.Millisecond}).ListenAndServe())
}
