package e2e

import (
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"example.com/fission-bundle/internal/testkit"
)

// No program may take more memory than this, nor any refusal longer.
const (
	memoryCap = 768 << 20
	timeCap   = time.Minute
)

// capMemory has the kernel refuse a command more than memoryCap of private memory.
func capMemory(t *testing.T, cmd *exec.Cmd) {
	cmd.Args = append([]string{"prlimit", fmt.Sprint("--data=", memoryCap)}, cmd.Args...)
	cmd.Path = testkit.Need(t, "prlimit")
}

func startCapped(t *testing.T, flags ...string) *platform {
	testkit.Need(t, "node")
	info, _ := debug.ReadBuildInfo()
	p := startBundleWith(t, func(cmd *exec.Cmd) {
		if !slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) { // The detector takes several times as much.
			capMemory(t, cmd)
		}
	}, newDataDir(t), flags...)
	p.createEnvironment()
	return p
}

// rawCall is a connection on which a test writes HTTP by hand.
type rawCall struct {
	net.Conn
	t *testing.T
}

func dialRaw(t *testing.T, url, text string) rawCall {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(url, "http://"))
	testkit.Must(t, err)
	t.Cleanup(func() { conn.Close() })
	testkit.Must(t, conn.SetDeadline(time.Now().Add(timeCap)))
	_, err = io.WriteString(conn, text)
	testkit.Must(t, err)
	return rawCall{conn, t}
}

func (c rawCall) reply() reply { return readReply(http.ReadResponse(bufio.NewReader(c), nil)) }

func (r reply) wantWords(t *testing.T, status int, words string) {
	t.Helper()
	if r.status != status || !strings.Contains(r.body, words) {
		t.Errorf("want %d with %q; got %d %.300q, %v", status, words, r.status, r.body, r.err)
	}
}

// post sends the users' token, and headers as pairs.
func (p *platform) post(url string, body io.Reader, header ...string) reply {
	request, err := http.NewRequest(http.MethodPost, url, body)
	testkit.Must(p.t, err)
	request.Header.Set("Authorization", "Bearer "+p.Token)
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	return readReply(newClient().Do(request))
}

// endless is a body of no stated length.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func filler(size int) *strings.Reader { return strings.NewReader(strings.Repeat("x", size)) }

func TestPastEachLimitOfSizeComesARefusal(t *testing.T) {
	t.Parallel()
	p := startCapped(t, "--max-request-size", "8Mi", "--max-archive-size", "16Mi")
	url := p.deploy("work")
	const stream = "application/x-stream"

	for _, listener := range []string{p.Router, p.APIServer, p.Internal} {
		dialRaw(t, listener, "GET / HTTP/1.1\r\n"+strings.Repeat("A: b\r\n", 2<<20)).reply().wantWords(t, 431, "128 KiB, a fixed limit")
	}
	p.post(url+strings.Repeat("q", 60<<10), nil, "Cookie", strings.Repeat("c", 60<<10)).pid(t)
	p.post(url+"act=read", filler(8<<20), "Content-Type", stream).pid(t)
	for _, body := range []io.Reader{filler(8<<20 + 1), endless{}} {
		refused := p.post(url+"act=read", body, "Content-Type", stream)
		refused.wantFailure(t, 413, "request_too_large")
		refused.wantWords(t, 413, "8Mi, the limit of --max-request-size")
	}
	p.post(url, filler(2<<20), "Content-Type", "text/plain").wantWords(t, 413, "BODY_PARSER_LIMIT")
	p.post(url, endless{}, "X-Fission-Invoke-Mode", "async").wantWords(t, 413, "256 KiB, a fixed limit")
	p.post(url, nil, "X-Fission-Invoke-Mode", "async", "Cookie", strings.Repeat("c", 65<<10)).wantWords(t, 431, "64 KiB, a fixed limit")

	for path, words := range map[string]string{
		"/v2/functions":   "2 MiB, a fixed limit",
		"/v2/secrets":     "8 MiB, a fixed limit",
		"/v2/archives":    "--max-archive-size",
		"/v2/topics/t":    "1 MiB, a fixed limit",
		"/proxy/influxdb": "64 KiB, a fixed limit",
	} {
		p.post(p.APIServer+path, endless{}, "Content-Type", "application/x-www-form-urlencoded").wantWords(t, 413, words)
	}
	const named = `{"metadata": {"name": "a"}, `
	for _, test := range []struct{ kind, body, words string }{
		{"functions", named + `"spec": {"resources": {"limits": {"memory": "1e-999999999"}}}}`, "limits.memory: a quantity's exponent may have two digits, a fixed limit"},
		{"functions", named + `"spec": {"resources": {"limits": {"z": "bad", "a": "1e-999999999"}}}}`, "a fixed limit"},
		{"functions", strings.Repeat("[", 1<<20), "exceeded max depth"},
		{"packages", named + `"spec": {"deployment": {"literal": "` + strings.Repeat("AAAA", 100<<10) + `"}}}`, "a literal can hold, a fixed limit"},
		{"configmaps", named + `"data": {"a": "` + strings.Repeat("x", 1<<20+1) + `"}}`, "(1 MiB), a fixed limit"},
		{"triggers/http", named + `"spec": {"relativeurl": "/` + strings.Repeat("x", 2048) + `"}}`, "2048 bytes, a fixed limit"},
		{"triggers/http", named + `"spec": {"relativeurl": "/{a:(` + strings.Repeat(".", 2000) + `){1000}}"}}`, "5000 steps, a fixed limit"},
	} {
		if got := p.post(p.APIServer+"/v2/"+test.kind, strings.NewReader(test.body)); got.status/100 != 4 || !strings.Contains(got.body, test.words) {
			t.Errorf("%s: want a refusal with %q; got %d %.500q, %v", test.kind, test.words, got.status, got.body, got.err)
		}
	}

	p.fission("fn", "create", "--name", "loud", "--env", "node", "--url", "/loud", "--code", writeTemp(t, "loud.js", `module.exports = async ({request}) => {
		if (request.query.head) return {status: 200, headers: {A: 'b'.repeat(2 << 20)}};
		console.log('x'.repeat(1 << 20) + 'end');
		return {status: 200};
	};`))
	get(p.Router+"/loud").wantWords(t, 200, "")
	testkit.Eventually(t, func() error {
		if logs := p.fission("fn", "logs", "--name", "loud", "--recordcount", "100"); !strings.Contains(logs, strings.Repeat("x", 1<<20)+"end") {
			return fmt.Errorf("the long line is not whole in %d bytes of log", len(logs))
		}
		return nil
	})
	get(p.Router+"/loud?head=1").wantWords(t, 502, "1 MiB of headers, a fixed limit")
	get(url).pid(t)
}

func writeTemp(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	testkit.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// refuses runs the CLI under both caps.
func (p *platform) refuses(words string, args ...string) {
	p.t.Helper()
	var output bytes.Buffer
	cmd := p.Command(args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	capMemory(p.t, cmd)
	testkit.Must(p.t, cmd.Start())
	defer time.AfterFunc(timeCap, func() { _ = cmd.Process.Kill() }).Stop()
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(output.String(), words) {
		p.t.Errorf("want a refusal with %q; got %v: %.500s", words, err, &output)
	}
}

// zipBomb has entries that are all alike, but for their names.
func zipBomb(t *testing.T, entries int, name string, header zip.FileHeader, content string) string {
	var out strings.Builder
	zipped := zip.NewWriter(&out)
	for i := range entries {
		header := header
		header.Name = fmt.Sprint(i, name)
		w, err := zipped.CreateRaw(&header)
		testkit.Must(t, err)
		_, _ = io.WriteString(w, content)
	}
	testkit.Must(t, zipped.Close())
	return out.String()
}

func TestFilesThatWouldExpandTooFarAreRefused(t *testing.T) {
	t.Parallel()
	p := startCapped(t)
	url := p.deploy("work")

	longLink := zip.FileHeader{CompressedSize64: 5000, UncompressedSize64: 5000}
	longLink.SetMode(fs.ModeSymlink)
	for i, bomb := range []struct{ words, content string }{
		{"200000 files and folders, a fixed limit", zipBomb(t, 200_001, "", zip.FileHeader{}, "")},
		{"200000 files and folders, a fixed limit", zipBomb(t, 500, strings.Repeat("/a", 500), zip.FileHeader{}, "")},
		{"4096 MiB, a fixed limit", zipBomb(t, 5, "", zip.FileHeader{UncompressedSize64: 1 << 30}, "")},
		{"4095 bytes, a fixed limit", zipBomb(t, 1, strings.Repeat("/a", 30_000), zip.FileHeader{}, "")},
		{"4095 bytes, a fixed limit", zipBomb(t, 1, "", longLink, strings.Repeat("a", 5000))},
	} {
		name := fmt.Sprint("bomb", i)
		p.refuses(bomb.words, "fn", "create", "--name", name, "--env", "node", "--deploy", writeTemp(t, "bomb.zip", bomb.content))

		// Whoever goes past the CLI is refused where the zip would be unpacked.
		var stored struct{ ID string }
		upload := p.post(p.APIServer+"/v2/archives", strings.NewReader(bomb.content))
		if json.Unmarshal([]byte(upload.body), &stored) != nil {
			t.Fatalf("the upload failed: %+v", upload)
		}
		p.post(p.APIServer+"/v2/packages", strings.NewReader(fmt.Sprintf(
			`{"metadata": {"name": %q}, "spec": {"environment": {"name": "node"}, "deployment": {"type": "url", "url": "fission://archives/%s"}}}`, name, stored.ID))).wantWords(t, 201, "")
		p.fission("fn", "create", "--name", name, "--pkg", name, "--env", "node", "--url", "/"+name)
		get(p.Router+"/"+name).wantWords(t, 500, bomb.words)
	}

	aliases := "a0: &a0 [x, x]\n"
	for i := range 28 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	for _, bomb := range [][2]string{
		{"64 MiB, a fixed limit", strings.Repeat("#", 64<<20+1)},
		{"8 MiB, a fixed limit", "a: " + strings.Repeat("b", 8<<20)},
		{"list items, a fixed limit", "[" + strings.Repeat("a,", 4e6) + "]"},
		{"64 deep, a fixed limit", strings.Repeat("[", 1e6)},
		{"20-fold and by 16 MiB, a fixed limit", aliases},
		{"two digits, a fixed limit", "{kind: Function, spec: {resources: {limits: {cpu: 1e-999999999}}}}"},
		{"no file has a DeploymentConfig", "[" + strings.Repeat("a,", 1<<20-1) + "]"}, // As much as is parsed.
	} {
		p.refuses(bomb[0], "spec", "apply", "--specdir", filepath.Dir(writeTemp(t, "bomb.yaml", bomb[1])))
	}
	get(url).pid(t)
}

func TestFullQueuesRefuseAndRecover(t *testing.T) {
	t.Parallel()
	p := startCapped(t, "--queue-depth", "1", "--max-queued-calls", "1", "--max-topic-size", "2Ki", "--max-connections", "40")
	gate := newGate(t)
	url := p.deploy("work", "--concurrency", "1", "--requestsperpod", "1")

	running := send(1, url+gate.query)
	gate.await(1)
	waiting := send(2, url)
	(<-waiting).wantWords(t, 429, "the limit of --queue-depth")
	gate.open()
	pidsOf(t, 1, running)
	pidsOf(t, 1, waiting)

	shut := newGate(t)
	held := url + shut.query
	p.post(held, nil, "X-Fission-Invoke-Mode", "async").wantWords(t, 202, "")
	shut.await(1)
	p.post(held, nil, "X-Fission-Invoke-Mode", "async").wantWords(t, 429, "the limit of --max-queued-calls")
	p.fission("mqtrigger", "create", "--name", "waits", "--function", "work", "--topic", "t")
	p.post(p.APIServer+"/v2/topics/t", filler(1200)).wantWords(t, 200, "")
	p.post(p.APIServer+"/v2/topics/t", filler(1200)).wantWords(t, 429, "set by --max-topic-size")

	for _, listener := range []string{p.Router, p.APIServer, p.Internal} {
		var crowd []rawCall
		for range 40 {
			crowd = append(crowd, dialRaw(t, listener, ""))
		}
		refused := get(listener + "/healthz")
		for refused.status != 503 && len(crowd) < 80 { // One of the platform's own may have ended meanwhile.
			crowd = append(crowd, dialRaw(t, listener, ""))
			refused = get(listener + "/healthz")
		}
		refused.wantWords(t, 503, "40 connections are already open, the limit of --max-connections")
		for _, c := range crowd {
			c.Close()
		}
		testkit.Eventually(t, func() error {
			if got := get(listener + "/"); got.err != nil || got.status == 503 {
				return fmt.Errorf("%+v", got)
			}
			return nil
		})
	}
}

func TestSlowCallersAreCutOffAndStreamsAreNot(t *testing.T) {
	t.Parallel()
	p, gate := startCapped(t, "--client-timeout", "2s"), newGate(t)
	url := p.deploy("work", "--requestsperpod", "20")
	streaming := p.deploy("streaming", "--streaming")
	p.fission("fn", "create", "--name", "chat", "--env", "node", "--url", "/chat", "--code", "../../examples/node/chat.js")
	ctx, cancel := context.WithTimeout(t.Context(), timeCap)
	defer cancel()

	socket, _, err := websocket.Dial(ctx, p.Router+"/chat", nil)
	testkit.Must(t, err)
	defer func() { _ = socket.CloseNow() }()
	events, err := newClient().Get(url + gate.query + "act=events")
	testkit.Must(t, err)
	const rest = " HTTP/1.1\r\nHost: a\r\nContent-Type: application/x-stream\r\nTransfer-Encoding: chunked\r\n"
	get(streaming).pid(t)
	echo, upload := dialRaw(t, p.Router, "POST /work?act=echo"+rest+"\r\n"), dialRaw(t, p.Router, "POST /streaming?act=read"+rest+"\r\n")

	authorized := rest + "Authorization: Bearer " + p.Token + "\r\n\r\n1\r\n{\r\n"
	slow := []rawCall{
		dialRaw(t, p.Router, "POST /work?act=read"+authorized), dialRaw(t, p.APIServer, "POST /v2/archives"+authorized),
		dialRaw(t, p.APIServer, "POST /v2/functions"+authorized), dialRaw(t, p.Internal, "POST /v2/invoke/default/work?act=read"+authorized),
	}
	for _, listener := range []string{p.Router, p.APIServer, p.Internal} {
		for range 100 {
			slow = append(slow, dialRaw(t, listener, "GET / HTTP/1.1\r\n"), dialRaw(t, listener, "POST /nowhere"+rest+"\r\n"))
		}
	}
	get(url).pid(t)
	for _, c := range slow {
		c.reply().wantWords(t, 408, "2s, the limit of --client-timeout")
	}

	// Each asks for more than the kernel holds, and reads none of it.
	for _, listener := range []string{p.Router, p.APIServer, p.Internal} {
		deaf := dialRaw(t, listener, "")
		requests := strings.Repeat("GET /nowhere HTTP/1.1\r\nHost: a\r\n\r\n", 100)
		go func() {
			for err := error(nil); err == nil; {
				_, err = io.WriteString(deaf, requests)
			}
		}()
	}
	testkit.Eventually(t, func() error {
		if cut := strings.Count(p.Output(), "left its reply unread for the limit of --client-timeout"); cut < 3 {
			return fmt.Errorf("%d of 3 callers that do not read were cut off", cut)
		}
		return nil
	})

	// The streams have now been silent for twice the limit.
	gate.open()
	readReply(events, nil).wantWords(t, 200, "data: last")
	for _, c := range []rawCall{echo, upload} {
		_, _ = io.WriteString(c, "2\r\nhi\r\n0\r\n\r\n")
	}
	echo.reply().wantWords(t, 200, "hi")
	upload.reply().pid(t)
	testkit.Must(t, socket.Write(ctx, websocket.MessageText, []byte("hi")))
	_, _, err = socket.Read(ctx)
	testkit.Must(t, err)
	get(url).pid(t)
}
