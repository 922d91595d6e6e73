package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/test/internal/harness"
)

const smallDiskSize = 32 << 20

// smallDisk returns a data directory on a file system of its own.
func smallDisk(t *testing.T) string {
	dir := newDataDir(t)
	testkit.Must(t, os.Mkdir(dir, 0o700))
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprint("size=", smallDiskSize)); err != nil {
		testkit.Missing(t, "the right to mount a tmpfs")
	}
	t.Cleanup(func() { testkit.Must(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	return dir
}

// fillDisk takes all the room there is, and all that the platform frees, until makeRoom is called.
func fillDisk(t *testing.T, dir string) (makeRoom func()) {
	ballast, err := os.Create(filepath.Join(dir, "ballast"))
	testkit.Must(t, err)
	zeros := make([]byte, smallDiskSize)
	if _, err := ballast.Write(zeros); err == nil {
		t.Fatal("the disk is not full")
	}
	enough := make(chan struct{})
	var filling sync.WaitGroup
	filling.Go(func() {
		for {
			select {
			case <-time.After(time.Millisecond):
				_, _ = ballast.Write(zeros) // It is meant to fail.
			case <-enough:
				return
			}
		}
	})
	makeRoom = sync.OnceFunc(func() {
		close(enough)
		filling.Wait()
		testkit.Must(t, ballast.Close())
		testkit.Must(t, os.Remove(ballast.Name()))
	})
	t.Cleanup(makeRoom)
	return makeRoom
}

func (p *platform) queue(body string) reply {
	return readReply(newClient().Post(p.Router+"/later", "text/plain", strings.NewReader(body)))
}

func TestAFullDiskIsNamedCorruptsNothingAndClearsUp(t *testing.T) {
	t.Parallel()
	p, code := startBundle(t, smallDisk(t)), t.TempDir()
	padding := strings.Repeat(".", 20_000) // More than is left in a file's last page.
	p.do("env create --name sh --image binary --poolsize 1",
		"fn create --name warm --env sh --url /warm --code "+shellScript(t, code, "warm.sh", `echo "heard $(tr -d .)" >&2; echo warm`),
		"fn create --name cold --env sh --url /cold --code "+shellScript(t, code, "cold.sh", "echo cold #"+padding),
		"fn create --name stored --env sh --url /stored --entrypoint main.sh --deploy "+bulky(t, "stored", 300_000),
		"route create --name later --function warm --url /later --method POST --invocation-mode async",
		"mqt create --name orders --function warm --topic orders",
		"topic publish --topic orders --data before")
	unused := strings.TrimSpace(p.fission("archive", "upload", "--name", code+"/warm.sh"))
	p.do("topic publish --topic unused --data x")
	p.logUntil("warm", "heard before")
	before := p.objects()

	makeRoom := fillDisk(t, p.dataDir)
	for _, path := range []string{"/cold", "/stored"} {
		refused := get(p.Router + path)
		refused.wantFailure(t, http.StatusInternalServerError, "specialization_failed")
		mustSay(t, refused.body, "the disk of the platform's data directory is full; make room")
	}
	refused := p.queue("refused")
	refused.wantFailure(t, http.StatusServiceUnavailable, "queue_unavailable")
	mustSay(t, refused.body, "its disk is full")
	p.wantRefusal("topic publish --topic orders --data refused"+padding, "no space left on device; make room")
	for _, write := range []string{"configmap create --name refused --from-literal k=v", "route delete --name later", "fn update --name warm --code " + code + "/cold.sh"} {
		p.wantRefusal(write, "the change was not stored, since the disk of", "is full; make room")
	}
	p.wantRefusal("archive upload --name "+code+"/cold.sh", "no space left on device; make room")
	p.wantRefusal("backup -o "+code+"/backup", "has no room for a working copy")
	testkit.Same(t, "a warm function's answer", readReply(newClient().Get(p.Router+"/warm")).body, "warm\n")
	p.awaitOutput("not healthy: store, storage, broker, logs", "check")
	p.awaitOutput("heard before", "fn", "logs", "--name", "warm")
	p.do("archive delete --id "+unused, "topic delete --force --topic unused")

	makeRoom()
	p.awaitHealth()
	for _, path := range []string{"/v2/packages", "/v2/configmaps", "/v2/triggers/http"} {
		testkit.Same(t, "the differences", lacks(path, p.objects()[path], before[path]), nil)
	}
	awaitAnswer(t, p.Router+"/cold", "cold\n")
	awaitAnswer(t, p.Router+"/stored", "stored 300000\n")
	p.do("topic publish --topic orders --data after", "configmap create --name after --from-literal k=v", "archive upload --name "+code+"/cold.sh")
	testkit.Same(t, "the status of an asynchronous call", p.queue("queued").status, http.StatusAccepted)
	heard := []string{"heard ", "heard after", "heard before", "heard queued"} // The first was printed while the disk was full.
	p.awaitLog("warm", "heard", heard...)

	p.Kill()
	p = startBundle(t, p.dataDir)
	p.awaitHealth()
	p.awaitOutput("after", "configmap", "list")
	p.awaitOutput("after", "topic", "peek", "--topic", "orders")
	p.wantAnswer("/stored", "stored 300000")
}

func TestABuildThatFillsTheDiskSaysSoAndLeavesTheLastDeployment(t *testing.T) {
	t.Parallel()
	p, source := startBundle(t, smallDisk(t)), t.TempDir()
	shellScript(t, source, "main.sh", "echo first")
	p.do("env create --name sh --image binary --builder binary --poolsize 1",
		"fn create --name built --env sh --url /built --entrypoint main.sh --wait --src "+source+"/*")
	shellScript(t, source, "build.sh", "cat /dev/zero > large")
	p.wantRefusal("fn update --name built --wait --src "+source+"/*", "the disk of the platform's data directory is full", "fission pkg rebuild --name built")
	p.wantAnswer("/built", "first")
	shellScript(t, source, "build.sh", "echo 'echo second' > main.sh")
	p.do("fn update --name built --wait --src " + source + "/*")
	p.wantAnswer("/built", "second")
}

func TestAStartOnAFullDiskLosesNothing(t *testing.T) {
	t.Parallel()
	dir, fixture := smallDisk(t), "testdata/stored/format-1"
	_, err := harness.Run("tar", "-xzof", filepath.Join(fixture, directoryFile), "-C", dir)
	testkit.Must(t, err)
	makeRoom := fillDisk(t, dir)
	for _, flags := range [][]string{{keepLogs}, {keepLogs, "--apiserver", "--storage"}} {
		b, err := harness.Start(bin, dir, flags...)
		if err == nil {
			b.Kill()
		} else if !strings.Contains(err.Error(), "no space left on device") && !strings.Contains(err.Error(), "is full") {
			t.Errorf("the cause is not named: %v", err)
		}
	}
	_, err = (&harness.Client{Bin: bin}).Fission("restore", "-f", filepath.Join(fixture, backupFile), "--data-dir", filepath.Join(dir, "restored"))
	mustSay(t, fmt.Sprint(err), "no space left on device")
	if _, err := os.Stat(filepath.Join(dir, "restored")); err == nil {
		t.Error("the restore has left its directory")
	}

	// A storage role that runs apart does start.
	s := startSplitWith(t, dir, keepLogs)
	s.apiserver.wantRefusal("topic publish --topic orders --data "+strings.Repeat(".", 20_000), "no space left on device; make room")
	makeRoom()
	s.apiserver.awaitHealth()
	testkit.Must(t, s.storage.Stop())
	wantWhole(t, fixture, dir)
}
