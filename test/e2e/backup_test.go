package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"example.com/fission-bundle/internal/broker/natstest"
	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/testkit"
)

// wantRefusal runs a command that must fail, with some words.
func (p *platform) wantRefusal(line string, words ...string) {
	p.t.Helper()
	output, err := p.Fission(strings.Fields(line)...)
	if err == nil {
		p.t.Errorf("fission %s succeeds: %s", line, output)
		return
	}
	for _, word := range words {
		if _, said, _ := strings.Cut(err.Error(), "\n"); !strings.Contains(said, word) {
			p.t.Errorf("want %q from %v", word, err)
		}
	}
}

func TestABackupOfABusyPlatformHasAllThatWasAcknowledged(t *testing.T) {
	t.Parallel()
	p, file := startBundle(t, newDataDir(t)), filepath.Join(t.TempDir(), "backup.tar.gz")
	p.do("env create --name sh --image binary --poolsize 1",
		"fn create --name echo --env sh --url /echo --code "+shellScript(t, t.TempDir(), "echo.sh", "cat"),
		"mqt create --name first --function echo --topic in --resptopic half",
		"mqt create --name second --function echo --topic half --resptopic out")
	var published atomic.Int64
	var done atomic.Bool
	var publishing sync.WaitGroup
	publish := p.Publisher("in")
	publishing.Go(func() {
		for !done.Load() && published.Load() < 300 {
			if err := publish(fmt.Sprintf("<%d>", published.Load())); err != nil {
				t.Error("a publisher noticed the backup:", err)
				return
			}
			published.Add(1)
		}
	})
	testkit.Eventually(t, func() error {
		if published.Load() < 50 {
			return fmt.Errorf("only %d messages are published", published.Load())
		}
		return nil
	})
	acknowledged := published.Load()
	_, err := p.Fission("backup", "-o", file)
	done.Store(true)
	publishing.Wait()
	testkit.Must(t, err)
	info, err := os.Stat(file)
	testkit.Must(t, err)
	testkit.Same(t, "the file's mode", info.Mode(), 0o600)
	p.wantRefusal("restore -f "+file+" --data-dir "+p.dataDir, "is not empty")
	p.do("restore --verify -f " + file)
	p.Kill()

	p = startBundle(t, restore(t, file))
	p.wantAnswer("/echo", "")
	testkit.Eventually(t, func() error {
		output, err := p.Fission("topic", "peek", "--topic", "out", "--limit", "1000")
		for i := range acknowledged {
			if err == nil && !strings.Contains(output, "<"+strconv.FormatInt(i, 10)+">") {
				return fmt.Errorf("message %d of %d has not come through", i, acknowledged)
			}
		}
		return err
	})
}

func TestABackupKeepsTheArchivesThatItNeeds(t *testing.T) {
	t.Parallel()
	const size = 12 << 20 // More than sockets hold, so that a reader can hold a backup up.
	s, out := startSplit(t), t.TempDir()
	p, file := s.apiserver, filepath.Join(out, "backup.tar.gz")
	for _, name := range []string{"a", "b"} {
		p.do("fn create --name " + name + " --env sh --url /" + name + " --entrypoint main.sh --deploy " + bulky(t, name, size))
	}
	var archives []depot.Entry
	testkit.Must(t, p.Get(depot.ArchivesPath, nil, &archives))
	begin := func(token string) *http.Response {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, p.APIServer+"/v2/backup", nil)
		testkit.Must(t, err)
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(token))
		reply, err := newClient().Do(request)
		testkit.Must(t, err)
		return reply
	}
	roleToken, err := os.ReadFile(filepath.Join(p.dataDir, "role-token"))
	testkit.Must(t, err)
	readReply(begin(string(roleToken)), nil).wantError(t, http.StatusUnauthorized, "token")

	held := begin(p.Token)
	defer held.Body.Close()
	p.do("fn delete --name a", "fn delete --name b", "pkg delete --orphan")
	p.awaitOutput("backed up", "archive", "delete", "--id", archives[1].ID)
	p.wantRefusal("backup -o "+file, "another backup is being taken")
	whole, err := io.ReadAll(held.Body)
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(file, whole, 0o600))
	restored := startBundle(t, restore(t, file))
	restored.wantAnswer("/a", fmt.Sprint("a ", size))
	restored.wantAnswer("/b", fmt.Sprint("b ", size))
	p.awaitOutput("deleted", "archive", "delete", "--id", archives[1].ID)

	// A backup that breaks off, or cannot begin, leaves the last one.
	stored := filepath.Join(s.storage.dataDir, "archives", "v1", "sha256", archives[0].ID)
	testkit.Must(t, os.Truncate(stored, size/2))
	p.wantRefusal("backup -o "+file, "the backup failed: cannot read archive "+archives[0].ID)
	s.storage.Kill()
	p.wantRefusal("backup -o "+file, "a backup needs the storage role")
	if now, err := os.ReadFile(file); err != nil || string(now) != string(whole) {
		t.Errorf("the last backup has changed (%v)", err)
	}
	for dir, want := range map[string]int{out: 1, filepath.Join(p.dataDir, "fission-backup"): 0, filepath.Join(s.storage.dataDir, "fission-backup"): 0} {
		if left, err := os.ReadDir(dir); err != nil || len(left) != want {
			t.Errorf("%s has %v (%v)", dir, left, err)
		}
	}
}

func TestABackupSaysWhatIsKeptElsewhere(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	influxdb := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(influxdb.Close)
	token, file := filepath.Join(dir, "token"), filepath.Join(dir, "backup.tar.gz")
	testkit.Must(t, os.WriteFile(token, []byte("the-administrators-own-token\n"), 0o600))
	p := startBundle(t, newDataDir(t), "--apiserver", "--storage", "--admin-token-file", token,
		"--nats-url", "nats://"+natstest.Start(t, nil).Addr, "--influxdb-url", influxdb.URL)
	for _, said := range []string{p.fission("backup", "-o", file), p.fission("restore", "--verify", "-f", file)} {
		for _, want := range []string{"which your NATS server has", "which InfluxDB has", "which --admin-token-file has"} {
			if !strings.Contains(said, want) {
				t.Errorf("%q is missing from: %s", want, said)
			}
		}
	}

	// Standard output has the backup alone.
	taken, err := startBundle(t, newDataDir(t), "--apiserver").Command("backup", "-o", "-").Output()
	testkit.Must(t, err)
	verify := p.Command("restore", "--verify", "-f", "-")
	verify.Stdin = bytes.NewReader(taken)
	if said, err := verify.CombinedOutput(); err != nil || !bytes.Contains(said, []byte("knows of no storage role")) {
		t.Errorf("got %s (%v)", said, err)
	}
}
