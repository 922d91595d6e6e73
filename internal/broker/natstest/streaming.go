package natstest

import (
	"crypto/rand"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/nats-io/stan.go"

	"example.com/fission-bundle/internal/testkit"
)

// ClusterID is that of every [Streaming] server.
const ClusterID = "test-cluster"

// Streaming is a nats-streaming-server with a file store, which lasts as long as the test.
type Streaming struct {
	URL string

	t       testing.TB
	command []string
	log     *os.File
	running *exec.Cmd
}

// StartStreaming builds the server that tools/streaming pins, unless Go has it cached, and runs it.
func StartStreaming(t testing.TB) *Streaming {
	module := filepath.Join(filepath.Dir(goOutput(t, "env", "GOMOD")), "tools", "streaming")
	program, dir := goOutput(t, "-C", module, "tool", "-n", "nats-streaming-server"), t.TempDir()
	log, err := os.Create(filepath.Join(dir, "log"))
	testkit.Must(t, err)
	free, err := net.Listen("tcp", "127.0.0.1:0") // It must have the same port after a restart.
	testkit.Must(t, err)
	free.Close()
	s := &Streaming{URL: "nats://" + free.Addr().String(), t: t, log: log, command: []string{
		program, "--cluster_id", ClusterID, "--store", "file", "--dir", filepath.Join(dir, "store"),
		"--addr", "127.0.0.1", "--port", strconv.Itoa(free.Addr().(*net.TCPAddr).Port),
	}}
	t.Cleanup(func() {
		s.Stop()
		testkit.Must(t, log.Close())
		if text, _ := os.ReadFile(log.Name()); t.Failed() {
			t.Logf("nats-streaming-server printed:\n%s", text)
		}
	})
	s.Resume()
	return s
}

func goOutput(t testing.TB, args ...string) string {
	var complaints strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %q: %v\n%s", args, err, &complaints)
	}
	return strings.TrimSpace(string(output))
}

// Stop shuts the server down.
func (s *Streaming) Stop() {
	if s.running != nil {
		_ = s.running.Process.Signal(os.Interrupt) // It may have ended already.
		_ = s.running.Wait()                       // It was interrupted.
		s.running = nil
	}
}

// Resume runs it again, at the same address and on what it had stored.
func (s *Streaming) Resume() {
	cmd := exec.Command(s.command[0], s.command[1:]...)
	cmd.Stdout, cmd.Stderr = s.log, s.log
	testkit.Must(s.t, cmd.Start())
	s.running = cmd
	s.Use(func(stan.Conn) {})
}

// Use lends a connection of the test's own.
func (s *Streaming) Use(use func(stan.Conn)) {
	var conn stan.Conn
	testkit.Eventually(s.t, func() (err error) {
		conn, err = stan.Connect(ClusterID, rand.Text(), stan.NatsURL(s.URL))
		return err
	})
	defer func() { testkit.Must(s.t, conn.Close()) }()
	use(conn)
}
