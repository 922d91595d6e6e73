package environments_test

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"example.com/fission-bundle/internal/loadserver"
	"example.com/fission-bundle/internal/staticenv"
	"example.com/fission-bundle/internal/testkit"
)

func static(t *testing.T, in *instance, listener *net.UnixListener, _ []string) {
	served := make(chan error)
	go func() {
		served <- staticenv.Serve(t.Context(), loadserver.Config{Listener: listener, Stderr: &in.output})
	}()
	t.Cleanup(func() { testkit.Must(t, <-served) })
}

const html = "text/html; charset=utf-8"

// routed is a request for full, of which the router has left path.
func routed(full, path string) call {
	return call{line: "GET " + path, headers: headers{"X-Fission-Full-Url": full}}
}

func movedTo(location string) answer {
	return answer{status: http.StatusMovedPermanently, headers: headers{"Location": location}}
}

func TestStatic(t *testing.T) {
	t.Parallel()
	in := start(t, static, files{
		"outside": "secret", "code/.env": "secret", "code/.git/config": "secret", "code/.well-known/.hidden": "secret",
		"code/index.html": "home", "code/404.html": "lost", "code/a b/index.htm": "spaced", "code/docs/index.html": "docs",
		"code/app.MJS": "0123456789", "code/LICENSE": "text", "code/bare/a.css": "", "code/.well-known/a.json": "{}", "code/healthz": "file",
	})
	for link, target := range map[string]string{"out": "../outside", "absolute": filepath.Join(in.dir, "outside"), "latest": "docs", "loop": "loop"} {
		testkit.Must(t, os.Symlink(target, filepath.Join(in.codePath(), link)))
	}
	in.mustLoad(t, "")
	const tag = `"84d89877f0d4041efb6bf91a16f0248f"` // The start of the content's SHA-256.
	script := func(line string, sent headers) call { return call{line: line + " /app.MJS", headers: sent} }
	in.expectAll(t, []exchange{
		{"index", routed("/site/", "/"), typed(200, "home", html)},
		{"index by name", get("/docs/index.html"), ok("docs")},
		{"prefix without its slash", routed("/site?a=b", "/"), movedTo("/site/?a=b")},
		{"folder behind a prefix", routed("/site/a%20b", "/a%20b"), movedTo("/site/a%20b/")},
		{"folder with keepPrefix", routed("/docs", "/docs"), movedTo("/docs/")},
		{"folder with no router", get("/docs"), movedTo("/docs/")},
		{"redirect that stays on the host", routed("//docs", "//docs"), movedTo("/docs/")},
		{"call by name", routed("/fission-function/site", "/"), ok("home")},
		{"other index", get("/a%20b/"), ok("spaced")},
		{"link inside", get("/latest/"), ok("docs")},
		{"control path", get("/healthz"), ok("file")},
		{"type by content", get("/LICENSE"), typed(200, "text", "text/plain; charset=utf-8")},
		{"well-known", get("/.well-known/a.json"), typed(200, "{}", "application/json")},
		{"file", script("GET", nil), answer{200, "0123456789", headers{"Etag": tag, "Content-Type": "text/javascript; charset=utf-8", "Last-Modified": ""}}},
		{"HEAD", script("HEAD", nil), answer{200, "", headers{"Etag": tag, "Content-Length": "10"}}},
		{"unchanged", script("GET", headers{"If-None-Match": tag}), answer{304, "", headers{"Etag": tag}}},
		{"changed", script("GET", headers{"If-None-Match": `"old"`}), ok("0123456789")},
		{"range", script("GET", headers{"Range": "bytes=2-4", "If-Range": tag}), answer{206, "234", headers{"Content-Range": "bytes 2-4/10"}}},
		{"range of an old version", script("GET", headers{"Range": "bytes=2-4", "If-Range": `"old"`}), ok("0123456789")},
		{"range past the end", script("GET", headers{"Range": "bytes=20-"}), answer{status: 416, body: "invalid range: failed to overlap"}},
		{"write", script("PUT", nil), answer{405, "files can only be read, with GET or HEAD", headers{"Allow": "GET, HEAD"}}},
	})
	for _, path := range []string{
		"/absent", "/bare", "/bare/", "/LICENSE/", "/.env", "/%2eenv", "/.git/config", "/.well-known/.hidden", "/.well-known/../.env",
		"/../outside", "/..%2foutside", "/out", "/absolute", "/loop", "/a%00",
	} {
		in.expect(t, call{line: "GET " + path, headers: headers{"Range": "bytes=0-1"}}, typed(404, "lost", html))
	}
	staysQuiet(t, in)
}

func TestStaticEntryPoints(t *testing.T) {
	t.Parallel()
	site := files{"code/dist/index.html": "home", "code/notes.md": "notes"}
	for _, test := range []struct {
		data        files
		entry, path string
		want        answer
	}{
		{site, "dist", "/", ok("home")},
		{site, "/dist/", "/notes.md", answer{status: 404, body: "Not found"}},
		{site, "notes.md", "/any", typed(200, "notes", "text/markdown; charset=utf-8")},
		{files{"code": "<!doctype html>"}, "", "/", typed(200, "<!doctype html>", html)},
		{files{"code": "a {}"}, "style.css", "/any", typed(200, "a {}", "text/css; charset=utf-8")},
	} {
		in := start(t, static, test.data)
		in.mustLoad(t, test.entry)
		in.expect(t, get(test.path), test.want)
	}
	for _, entryPoint := range []string{"build", ".."} {
		expectContains(t, start(t, static, site).load(t, entryPoint).body, entryPoint, "has dist/, notes.md")
	}
}
