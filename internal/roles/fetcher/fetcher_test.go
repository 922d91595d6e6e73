package fetcher

import (
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

// A runtime whose connection the fetcher leaves open shows as a leak.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// instance is a fetcher beside a runtime that reads one request.
type instance struct {
	runner.Fetcher
	root  string
	asked chan request // Closed when the runtime has ended.
}

type request struct{ Line, ContentType, Body string }

func newSite(t *testing.T, runtime net.Conn) runner.Site {
	root := t.TempDir()
	for _, dir := range []string{runner.CodeDir, runner.SecretsDir, runner.ConfigsDir} {
		testkit.Must(t, os.Mkdir(filepath.Join(root, dir), 0o700))
	}
	return runner.Site{Root: root, RuntimeRoot: root, Runtime: runtime}
}

func start(t *testing.T, answer func(net.Conn)) instance {
	ours, theirs := net.Pipe()
	site := newSite(t, ours)
	i := instance{Fetcher: New(site), root: filepath.Join(site.Root, runner.CodeDir), asked: make(chan request, 1)}
	go func() {
		defer close(i.asked)
		defer theirs.Close()
		if r, err := http.ReadRequest(bufio.NewReader(theirs)); err == nil {
			body, _ := io.ReadAll(r.Body)
			i.asked <- request{r.Method + " " + r.RequestURI, r.Header.Get("Content-Type"), string(body)}
			answer(theirs)
			_, _ = io.Copy(io.Discard, theirs)
		}
	}()
	return i
}

func replying(status, body string) func(net.Conn) {
	return func(c net.Conn) {
		fmt.Fprintf(c, "HTTP/1.1 %s\r\nContent-Length: %d\r\n\r\n%s", status, len(body), body)
	}
}

func accept(c net.Conn) { replying("202 Accepted", "")(c) }

func code(version int, literal string) runner.Specialization {
	return runner.Specialization{
		Load:       types.FunctionLoadRequest{EnvVersion: version, FunctionName: "main.run", FunctionMetadata: &metav1.ObjectMeta{Name: "hello"}},
		Deployment: types.Archive{Literal: []byte(literal)},
	}
}

func TestWhereTheCodeGoes(t *testing.T) {
	var zipped bytes.Buffer
	w := zip.NewWriter(&zipped)
	inner, err := w.Create("lib/main.py")
	testkit.Must(t, err)
	fmt.Fprint(inner, "inner")
	testkit.Must(t, w.Close())
	kept := code(2, zipped.String())
	kept.KeepArchive = true
	nested := code(2, zipped.String())
	nested.Load.FunctionName = "lib.main.run"

	for _, c := range []struct {
		name       string
		what       runner.Specialization
		path, want string
		executable bool
	}{
		{"a file at version 1", code(1, "plain"), "user", "plain", true},
		{"a file", code(3, "plain"), "deployarchive", "plain", true},
		{"a zip", nested, "deployarchive/lib/main.py", "inner", false},
		{"a zip with a wrapper", code(2, zipped.String()), "deployarchive/main.py", "inner", false},
		{"a zip with keeparchive", kept, "deployarchive", zipped.String(), true},
	} {
		t.Run(c.name, func(t *testing.T) {
			i := start(t, accept)
			testkit.Must(t, i.Specialize(t.Context(), c.what))
			content, err := os.ReadFile(filepath.Join(i.root, c.path))
			testkit.Must(t, err)
			testkit.Same(t, "content", string(content), c.want)
			info, err := os.Stat(filepath.Join(i.root, c.path))
			testkit.Must(t, err)
			testkit.Same(t, "executable", info.Mode()&0o100 != 0, c.executable)
		})
	}
}

func TestLoadRequestByVersion(t *testing.T) {
	i := start(t, accept)
	testkit.Must(t, i.Specialize(t.Context(), code(1, "plain")))
	testkit.Same(t, "version 1", <-i.asked, request{"POST /specialize", "text/plain", ""})

	for _, version := range []int{2, 3} {
		i, what := start(t, accept), code(version, "plain")
		testkit.Must(t, i.Specialize(t.Context(), what))
		asked := <-i.asked
		testkit.Same(t, "request", asked, request{"POST /v2/specialize", "application/json", asked.Body})
		var got types.FunctionLoadRequest
		testkit.Must(t, json.Unmarshal([]byte(asked.Body), &got))
		what.Load.FilePath = filepath.Join(i.root, "deployarchive")
		testkit.Same(t, "body", got, what.Load)
	}
}

func TestChecksumInEitherCase(t *testing.T) {
	what := code(2, "hello")
	what.Deployment.Checksum.Sum = "2CF24DBA5FB0A30E26E83B2AC5B9E29E1b161e5c1fa7425e73043362938b9824"
	testkit.Must(t, start(t, accept).Specialize(t.Context(), what))
}

func TestBadCodeNeverReachesTheRuntime(t *testing.T) {
	mismatched := code(2, "hello")
	mismatched.Deployment.Checksum.Sum = strings.Repeat("0", 64)
	for want, what := range map[string]runner.Specialization{"has checksum 2cf24dba": mismatched, "the zip is damaged": code(2, "PK\x03\x04")} {
		i := start(t, accept)
		if err := i.Specialize(t.Context(), what); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
		testkit.Same(t, "request", <-i.asked, request{})
		written, err := os.ReadDir(i.root)
		testkit.Must(t, err)
		testkit.Same(t, "files written", len(written), 0)
	}
}

func TestOneSpecializationOnly(t *testing.T) {
	for _, status := range []string{"200 OK", "500 Internal Server Error"} {
		i := start(t, replying(status, ""))
		_ = i.Specialize(t.Context(), code(2, "first")) // Whether it worked makes no difference.
		testkit.Same(t, "second error", fmt.Sprint(i.Specialize(t.Context(), code(2, "second"))), "this instance has already been specialized")
		content, err := os.ReadFile(filepath.Join(i.root, "deployarchive"))
		testkit.Must(t, err)
		testkit.Same(t, "code", string(content), "first")
	}
}

func TestTheErrorIsTheRuntimesOwn(t *testing.T) {
	for _, c := range []struct{ status, body, want string }{
		{"500 Oops", "Traceback:\n  SyntaxError\n", "Traceback:\n  SyntaxError"},
		{"500 Oops", strings.Repeat("x", 3*maxErrorLength), strings.Repeat("x", maxErrorLength)},
		{"404 Not Found", "\n", "the runtime answered 404 Not Found"},
		{"302 Found", "", "the runtime answered 302 Found"},
	} {
		testkit.Same(t, "error", fmt.Sprint(start(t, replying(c.status, c.body)).Specialize(t.Context(), code(2, "plain"))), c.want)
	}
}

func TestRuntimeThatDoesNotAnswer(t *testing.T) {
	ours, theirs := net.Pipe()
	theirs.Close()
	tooSlow := errors.New("too slow")
	impatient, giveUp := context.WithCancelCause(t.Context())
	for _, c := range []struct{ got, want error }{
		{New(newSite(t, ours)).Specialize(t.Context(), code(2, "plain")), runner.ErrAlreadyDead},
		{start(t, func(c net.Conn) { c.Close() }).Specialize(t.Context(), code(2, "plain")), runner.ErrNoAnswer},
		{start(t, func(net.Conn) { giveUp(tooSlow) }).Specialize(impatient, code(2, "plain")), tooSlow},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("got error %v, want %v", c.got, c.want)
		}
	}
}
