package environments_test

import (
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
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/fission-bundle/environments"
	"example.com/fission-bundle/internal/binaryenv"
	"example.com/fission-bundle/internal/capture"
	"example.com/fission-bundle/internal/loadserver"
	"example.com/fission-bundle/internal/testkit"
)

// patience turns a hang into a failure. No test depends on its value.
const patience = 30 * time.Second

// files maps relative paths to contents.
type files map[string]string

func (f files) write(t *testing.T, dir string) {
	for name, content := range f {
		testkit.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		testkit.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
}

// A launcher starts one kind of runtime on the instance's listener.
type launcher func(t *testing.T, in *instance, listener *net.UnixListener, env []string)

// instance is a running runtime, with a data directory that holds it and its code.
type instance struct {
	dir    string
	socket string
	client *http.Client
	output output
	// process is nil for a runtime that runs within the test.
	process *os.Process
}

// output collects what a runtime prints.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *output) raw() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func (o *output) String() string { return capture.WithoutMarkers(o.raw()) }

func node(t *testing.T, in *instance, listener *net.UnixListener, env []string) {
	in.spawn(t, listener, env, testkit.Need(t, "node"), filepath.Join(in.dir, "runtime/node/server.js"))
}

// realPython looks past a version manager's shim, which is slow and needs the user's environment.
var realPython = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output()
})

// flaskDirectory is where the interpreter's Flask and its dependencies are.
var flaskDirectory = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("python3", "-Ic", "import flask; print(flask.__path__[0] + '/..', end='')").Output()
})

func needPython(t *testing.T) string {
	testkit.Need(t, "python3")
	path, err := realPython()
	testkit.Must(t, err)
	return string(path)
}

func needFlask(t *testing.T) string {
	dir, err := flaskDirectory()
	if err != nil {
		testkit.Missing(t, "Flask for python3")
	}
	return string(dir)
}

// plainPython has no Flask, because -S hides every installed package.
func plainPython(t *testing.T, in *instance, listener *net.UnixListener, env []string) {
	in.spawn(t, listener, env, needPython(t), "-uS", filepath.Join(in.dir, "runtime/python/server.py"))
}

func flaskPython(t *testing.T, in *instance, listener *net.UnixListener, env []string) {
	needFlask(t)
	in.spawn(t, listener, env, needPython(t), "-u", filepath.Join(in.dir, "runtime/python/server.py"))
}

func binary(t *testing.T, in *instance, listener *net.UnixListener, env []string) {
	cfg := loadserver.Config{Listener: listener, CodePath: in.codePath(), Env: env, Stderr: &in.output}
	served := make(chan error)
	go func() { served <- binaryenv.Serve(t.Context(), cfg) }()
	t.Cleanup(func() { testkit.Must(t, <-served) })
}

func (in *instance) spawn(t *testing.T, listener *net.UnixListener, env []string, program string, args ...string) {
	testkit.Must(t, os.CopyFS(filepath.Join(in.dir, "runtime"), environments.Files()))
	socket, err := listener.File()
	testkit.Must(t, err)
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = append(env, "FISSION_LISTEN_FD=3", "FISSION_CODE_PATH="+in.codePath())
	cmd.ExtraFiles = []*os.File{socket}
	cmd.Stdout, cmd.Stderr = &in.output, &in.output
	testkit.Must(t, cmd.Start())
	in.process = cmd.Process
	t.Cleanup(func() { _ = cmd.Wait() })
	listener.SetUnlinkOnClose(false)
	testkit.Must(t, errors.Join(socket.Close(), listener.Close()))
}

// start launches a runtime in a data directory that holds data.
func start(t *testing.T, launch launcher, data files, env ...string) *instance {
	t.Helper()
	// The name that t.TempDir chooses can be too long for a socket.
	dir, err := os.MkdirTemp("", "rt")
	testkit.Must(t, err)
	in := &instance{dir: dir, socket: filepath.Join(dir, "socket")}
	t.Cleanup(func() {
		testkit.Must(t, os.RemoveAll(dir))
		if t.Failed() {
			t.Logf("the runtime printed:\n%s", &in.output)
		}
	})
	data.write(t, dir)

	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: in.socket})
	testkit.Must(t, err)
	in.client = &http.Client{
		Timeout:       patience,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("unix", in.socket)
		}},
	}
	t.Cleanup(in.client.CloseIdleConnections)
	launch(t, in, listener, append([]string{"PATH=" + os.Getenv("PATH")}, env...))
	return in
}

// serve starts a runtime and loads a single file into it.
func serve(t *testing.T, launch launcher, source string, env ...string) *instance {
	t.Helper()
	in := start(t, launch, files{"code": source}, env...)
	in.mustLoad(t, "")
	return in
}

func fixture(t *testing.T, name string) string {
	t.Helper()
	source, err := os.ReadFile(filepath.Join("testdata", name))
	testkit.Must(t, err)
	return string(source)
}

func (in *instance) codePath() string { return filepath.Join(in.dir, "code") }

func (in *instance) load(t *testing.T, entryPoint string) answer {
	t.Helper()
	return in.loadWith(t, map[string]any{"functionName": entryPoint})
}

// loadWith sends a load request for the code, with these fields.
func (in *instance) loadWith(t *testing.T, fields map[string]any) answer {
	t.Helper()
	fields["filepath"] = in.codePath()
	body, err := json.Marshal(fields)
	testkit.Must(t, err)
	return in.send(t, call{line: "POST /v2/specialize", body: string(body)})
}

func (in *instance) mustLoad(t *testing.T, entryPoint string) {
	t.Helper()
	if got := in.load(t, entryPoint); got.status >= 300 {
		t.Fatalf("load: %d %s", got.status, got.body)
	}
}

func (in *instance) awaitOutput(t *testing.T, text string) {
	t.Helper()
	testkit.Eventually(t, func() error {
		if !strings.Contains(in.output.String(), text) {
			return fmt.Errorf("the runtime has not printed %q", text)
		}
		return nil
	})
}

type headers map[string]string

// call is a request. Its line is a method and a target.
type call struct {
	line    string
	headers headers
	body    string
	chunked bool
}

// answer is a reply. As an expectation, it names only the headers that matter.
type answer struct {
	status  int
	body    string
	headers headers
}

// exchange is one row of a table.
type exchange struct {
	name string
	call call
	want answer
}

func get(target string) call { return call{line: "GET " + target} }

func ok(body string) answer { return answer{status: http.StatusOK, body: body} }

func (in *instance) try(c call) (answer, error) {
	method, target, _ := strings.Cut(c.line, " ")
	request, err := http.NewRequest(method, "http://runtime"+target, strings.NewReader(c.body))
	if err != nil {
		return answer{}, err
	}
	if c.chunked {
		request.ContentLength = -1
	}
	for name, value := range c.headers {
		request.Header[name] = []string{value}
	}
	response, err := in.client.Do(request)
	if err != nil {
		return answer{}, err
	}
	body, err := io.ReadAll(response.Body)
	got := answer{status: response.StatusCode, body: string(body), headers: headers{}}
	for name, values := range response.Header {
		got.headers[name] = strings.Join(values, " | ")
	}
	return got, errors.Join(err, response.Body.Close())
}

func (in *instance) send(t *testing.T, c call) answer {
	t.Helper()
	got, err := in.try(c)
	testkit.Must(t, err)
	return got
}

func (in *instance) expect(t *testing.T, c call, want answer) {
	t.Helper()
	got := in.send(t, c)
	if got.status != want.status || strings.TrimSuffix(got.body, "\n") != want.body {
		t.Errorf("%s: got %d %.300q, want %d %.300q", c.line, got.status, got.body, want.status, want.body)
	}
	for name, value := range want.headers {
		if got.headers[name] != value {
			t.Errorf("%s: %s is %q, want %q", c.line, name, got.headers[name], value)
		}
	}
}

func (in *instance) expectAll(t *testing.T, exchanges []exchange) {
	t.Helper()
	for _, e := range exchanges {
		t.Run(e.name, func(t *testing.T) { in.expect(t, e.call, e.want) })
	}
}

// wire is a connection on which a test writes the bytes itself.
type wire struct {
	conn *net.UnixConn
	*bufio.Reader
}

func (in *instance) dial(t *testing.T, firstBytes string) wire {
	t.Helper()
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: in.socket})
	testkit.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	testkit.Must(t, conn.SetDeadline(time.Now().Add(patience)))
	w := wire{conn, bufio.NewReader(conn)}
	w.write(t, firstBytes)
	return w
}

// head spells out a request's line and headers.
func head(line string, headerLines ...string) string {
	return strings.Join(append([]string{line + " HTTP/1.1", "Host: runtime"}, headerLines...), "\r\n") + "\r\n\r\n"
}

func (w wire) write(t *testing.T, data string) {
	t.Helper()
	_, err := io.WriteString(w.conn, data)
	testkit.Must(t, err)
}

func (w wire) response(t *testing.T) *http.Response {
	t.Helper()
	response, err := http.ReadResponse(w.Reader, nil)
	testkit.Must(t, err)
	return response
}

// rest returns what arrives until the runtime closes the connection.
func (w wire) rest(t *testing.T) string {
	t.Helper()
	data, err := io.ReadAll(w)
	testkit.Must(t, err)
	return string(data)
}

func expectNext(t *testing.T, r io.Reader, want string) {
	t.Helper()
	got := make([]byte, len(want))
	if n, err := io.ReadFull(r, got); err != nil || string(got) != want {
		t.Fatalf("read %q (%v), want %q", got[:n], err, want)
	}
}

func expectContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
