package dashboard

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"time"

	"github.com/go-chi/chi/v5"

	"example.com/fission-bundle/internal/httpapi"
)

//go:embed web
var files embed.FS

// contentPolicy allows the page its own files and the API. With no Trusted Types policy, no string can become markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

func serveFile(w http.ResponseWriter, r *http.Request) error {
	name := cmp.Or(chi.URLParam(r, "*"), "index.html")
	content, err := files.ReadFile("web/" + name)
	if err != nil {
		return httpapi.NotFoundf("the dashboard has nothing at %s", r.URL.EscapedPath())
	}
	header := w.Header()
	header.Set("Content-Type", contentType(name))
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Origin-Agent-Cluster", "?1") // Or document.domain could join it to another port's page.
	header.Set("Referrer-Policy", "no-referrer")
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	return nil
}

// contentType does not ask package mime, whose answers a host's own tables can change.
func contentType(name string) string {
	switch path.Ext(name) {
	case ".html":
		return "text/html; charset=utf-8"
	case ".js":
		return "text/javascript; charset=utf-8"
	case ".css":
		return "text/css; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	}
	return "application/octet-stream"
}

// redirectToPage is relative, as all of the page's addresses are, since a proxy may add a prefix.
func redirectToPage(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Location", "dashboard/")
	w.WriteHeader(http.StatusFound)
}
