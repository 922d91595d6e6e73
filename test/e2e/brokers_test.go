package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/stan.go"

	"example.com/fission-bundle/internal/broker/natstest"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/test/internal/harness"
)

// awaitOutput repeats a command until it prints something.
func (p *platform) awaitOutput(want string, args ...string) {
	p.t.Helper()
	testkit.Eventually(p.t, func() error {
		if output, _ := p.Command(args...).CombinedOutput(); !strings.Contains(string(output), want) {
			time.Sleep(100 * time.Millisecond)
			return fmt.Errorf("fission %q does not say %q:\n%s", args, want, output)
		}
		return nil
	})
}

func TestTheUsersOwnJetStream(t *testing.T) {
	t.Parallel()
	nats, dir := natstest.StartSecured(t), t.TempDir()
	js := nats.Connect()
	stream, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "SHOP", Subjects: []string{"shop.>"}})
	testkit.Must(t, err)
	flags, secret := []string{"--nats-url", "tls://" + nats.Addr}, []string{"secret", "create", "--name", "nats"}
	for key, flag := range map[string]string{"creds": "creds", "ca.crt": "ca", "tls.crt": "cert", "tls.key": "key"} {
		file := filepath.Join(dir, key)
		testkit.Must(t, os.WriteFile(file, nats.Files[key], 0o600))
		flags, secret = append(flags, "--nats-"+flag+"-file", file), append(secret, "--from-file", file)
	}
	p := startBundle(t, newDataDir(t), flags...)
	p.deployRelay(func(header http.Header, body string) (int, string) {
		if body == "bad" {
			return http.StatusBadRequest, ""
		}
		return http.StatusOK, body + " from " + header.Get(wire.HeaderTopic) + " " + header.Get(wire.HeaderSubject)
	})
	create := func(name string, flags ...string) {
		p.fission(append([]string{"mqt", "create", "--name", name, "--function", "relay", "--contenttype", "text/plain"}, flags...)...)
	}
	exchange := func(subject, body, answerSubject, want string) {
		t.Helper()
		_, err := js.Publish(t.Context(), subject, []byte(body))
		testkit.Must(t, err)
		testkit.Eventually(t, func() error {
			answer, err := stream.GetLastMsgForSubject(t.Context(), answerSubject)
			if err == nil {
				testkit.Same(t, answerSubject, string(answer.Data), want)
			}
			return err
		})
	}

	// Built-in topics are kept there.
	create("built-in", "--topic", "in", "--resptopic", "out")
	testkit.Must(t, p.Publisher("in")("tea"))
	p.awaitOutput("tea from in", "topic", "peek", "--topic", "out")
	account, err := js.AccountInfo(t.Context())
	testkit.Must(t, err)
	if _, err := os.Stat(filepath.Join(p.dataDir, "queues")); account.Streams < 3 || err == nil {
		t.Errorf("the server has %d streams, and the data directory's give: %v", account.Streams, err)
	}

	create("shared", "--topic", "shop.orders.*", "--resptopic", "shop.done", "--errortopic", "shop.failed", "--metadata", "stream=SHOP")
	exchange("shop.orders.eu", "tea", "shop.done", "tea from shop.orders.* shop.orders.eu")
	exchange("shop.orders.eu", "bad", "shop.failed", "bad")

	// A trigger that names the server needs credentials of its own.
	_, _ = p.Fission("mqt", "create", "--name", "own", "--function", "relay", "--contenttype", "text/plain", "--topic", "shop.returns", "--resptopic", "shop.refunds",
		"--mqtkind", "keda", "--metadata", "stream=SHOP", "--metadata", "natsServer="+nats.Addr, "--metadata", "consumer=old") // It is stored even so.
	p.awaitOutput("cannot connect to the NATS server", "mqt", "get", "--name", "own", "-o", "yaml")
	p.fission(secret...)
	p.fission("mqt", "update", "--name", "own", "--secret", "nats")
	exchange("shop.returns", "cups", "shop.refunds", "cups from shop.returns shop.returns")
	p.awaitOutput("metadata[consumer]", "mqt", "get", "--name", "own", "-o", "yaml")

	p.fission("mqt", "delete", "--name", "shared")
	p.fission("mqt", "delete", "--name", "own")
	testkit.Eventually(t, func() error {
		info, err := stream.Info(t.Context())
		if err == nil && (info.State.Consumers != 0 || info.State.Msgs != 6) {
			return fmt.Errorf("the stream is %+v", info.State)
		}
		return err
	})
}

func TestThePasswordOfNATSIsNeverShown(t *testing.T) {
	t.Parallel()
	nats := natstest.Start(t, func(o *server.Options) { o.Username, o.Password = "me", "right" })
	withURL := func(url string) func(*exec.Cmd) {
		return func(cmd *exec.Cmd) { cmd.Env = append(cmd.Env, "FISSION_NATS_URL="+url) }
	}
	wrong := withURL("nats://me:hunter2@" + nats.Addr)
	p := startBundleWith(t, wrong, newDataDir(t))
	_, check := p.Fission("check")
	_, refusal := harness.StartWith(withURL("nats://me:hunter2/@"+nats.Addr), bin, newDataDir(t))
	help := exec.Command(filepath.Join(bin, "fission-bundle"), "--help")
	wrong(help)
	usage, err := help.Output()
	testkit.Must(t, err)
	for want, text := range map[string]string{
		"authorization violation": fmt.Sprint(check), "--nats-url must be": fmt.Sprint(refusal), "--nats-url": string(usage), "serving": p.Output(),
	} {
		if !strings.Contains(strings.ToLower(text), want) || strings.Contains(text, "hunter") {
			t.Errorf("want %q and no password in: %s", want, text)
		}
	}
}

func TestNATSStreamingRestartsDuringACall(t *testing.T) {
	t.Parallel()
	streaming, p := natstest.StartStreaming(t), startBundle(t, newDataDir(t))
	var slowCalls atomic.Int32
	arrived, finish := make(chan struct{}, 10), make(chan struct{})
	p.deployRelay(func(_ http.Header, body string) (int, string) {
		if body == "slow" {
			slowCalls.Add(1)
			arrived <- struct{}{}
			select {
			case <-finish:
			case <-t.Context().Done():
			}
		}
		return http.StatusOK, body + " done"
	})
	send := func(body string) {
		streaming.Use(func(conn stan.Conn) { testkit.Must(t, conn.Publish("in", []byte(body))) })
	}
	awaitReply := func(want string) {
		streaming.Use(func(conn stan.Conn) {
			found := make(chan struct{}, 10)
			_, err := conn.Subscribe("out", func(m *stan.Msg) {
				if string(m.Data) == want {
					found <- struct{}{}
				}
			}, stan.DeliverAllAvailable())
			testkit.Must(t, err)
			awaitSignal(t, want, found)
		})
	}
	p.fission("mqt", "create", "--name", "old", "--function", "relay", "--mqtype", "stan", "--topic", "in", "--resptopic", "out", "--contenttype", "text/plain",
		"--metadata", "natsServer="+streaming.URL, "--metadata", "clusterId="+natstest.ClusterID)
	send("slow")
	awaitSignal(t, "the call", arrived)

	streaming.Stop()
	p.awaitOutput("BrokerUnavailable", "mqt", "get", "--name", "old", "-o", "yaml")
	streaming.Resume()
	send("quick") // The server sends it after it has sent the slow one again.
	awaitReply("quick done")
	close(finish)
	awaitReply("slow done")
	testkit.Same(t, "calls for the slow message", slowCalls.Load(), 1)

	// The next process goes on at once, though the server has not missed the last.
	p.Kill()
	send("last")
	startBundle(t, p.dataDir)
	awaitReply("last done")
}

func awaitSignal(t *testing.T, what string, signal <-chan struct{}) {
	t.Helper()
	select {
	case <-signal:
	case <-time.After(time.Minute):
		t.Fatalf("%s did not come", what)
	}
}
