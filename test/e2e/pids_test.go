package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// newPIDServer returns a URL at which the probe learns what this machine calls a process of its PID namespace.
func newPIDServer(t *testing.T) string {
	innermost := regexp.MustCompile(`\nNSpid:.*\t(\d+)\n`)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		pid, namespace := r.FormValue("pid"), r.FormValue("namespace")
		if own, _ := os.Readlink("/proc/self/ns/pid"); own == namespace {
			fmt.Fprint(w, pid)
			return
		}
		processes, _ := filepath.Glob("/proc/[1-9]*") // Only a bad pattern fails.
		for _, dir := range processes {
			if its, _ := os.Readlink(dir + "/ns/pid"); its == namespace {
				status, _ := os.ReadFile(dir + "/status") // It may have ended.
				if match := innermost.FindSubmatch(status); match != nil && string(match[1]) == pid {
					fmt.Fprint(w, filepath.Base(dir))
					return
				}
			}
		}
		http.NotFound(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}
