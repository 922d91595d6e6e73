package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// serveBuilds tells a log only when its build has ended, and lets a command run on when its caller leaves.
func serveBuilds(shared string) error {
	http.HandleFunc("POST /{$}", func(w http.ResponseWriter, r *http.Request) {
		var request struct{ SrcPkgFilename, Command string }
		_ = json.NewDecoder(r.Body).Decode(&request) // With no command, the build fails.
		source, artifact := filepath.Join(shared, request.SrcPkgFilename), fmt.Sprint(request.SrcPkgFilename, "-", time.Now().UnixNano())
		program, arguments, _ := strings.Cut(request.Command, " ")
		cmd := exec.Command(program, strings.Fields(arguments)...)
		cmd.Dir, cmd.Env = source, append(os.Environ(), "SRC_PKG="+source, "DEPLOY_PKG="+filepath.Join(shared, artifact))
		log, err := cmd.CombinedOutput()
		if err != nil {
			log = fmt.Appendln(log, err)
			w.WriteHeader(http.StatusInternalServerError)
		}
		_ = json.NewEncoder(w).Encode(map[string]string{"artifactFilename": artifact, "buildLogs": string(log)})
	})
	http.HandleFunc("DELETE /clean", func(w http.ResponseWriter, r *http.Request) {
		if err := os.RemoveAll(filepath.Join(shared, r.FormValue("name"))); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
	return http.ListenAndServe(":8001", nil)
}
