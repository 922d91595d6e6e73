package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/test/internal/harness"
)

var newFixture = flag.String("new-fixture", "", "write what this build stores to testdata/stored/`NAME`, for every later build to open")

// keepLogs outlasts any fixture.
const keepLogs = "--log-retention=400000h"

// What a fixture has. Once released, one is never changed.
const (
	// directoryFile is a data directory as a kill left it, and backupFile a backup from just before.
	directoryFile, backupFile = "directory.tar.gz", "backup.tar.gz"
	// objectsFile is what the API then listed, by route, and the administrator's token.
	objectsFile = "objects.json"
)

func TestWhatWasEverStoredOpensWhole(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "tar")
	today := t.TempDir()
	if *newFixture != "" {
		today = filepath.Join("testdata", "stored", *newFixture)
		testkit.Must(t, os.Mkdir(today, 0o755))
	}
	writeFixture(t, today)
	released, _ := filepath.Glob("testdata/stored/*") // Only a bad pattern fails.
	if wanted := filepath.Join("testdata", "stored", fmt.Sprint("format-", datadir.Format)); !slices.Contains(released, wanted) {
		t.Errorf("there is no %s; write it with -new-fixture", wanted)
	}
	fixtures := map[string]string{"this build": today}
	for _, fixture := range released {
		fixtures[filepath.Base(fixture)] = fixture
	}
	for name, fixture := range fixtures {
		t.Run(name+"/directory", func(t *testing.T) {
			t.Parallel()
			dir := newDataDir(t)
			testkit.Must(t, os.Mkdir(dir, 0o700))
			_, err := harness.Run("tar", "-xzof", filepath.Join(fixture, directoryFile), "-C", dir)
			testkit.Must(t, err)
			wantWhole(t, fixture, dir)
		})
		t.Run(name+"/backup", func(t *testing.T) {
			t.Parallel()
			wantWhole(t, fixture, restore(t, filepath.Join(fixture, backupFile)))
		})
	}
}

// restore returns the data directory that it has made, with no server to call.
func restore(t *testing.T, file string) string {
	t.Helper()
	dir := newDataDir(t)
	_, err := (&harness.Client{Bin: bin}).Fission("restore", "-f", file, "--data-dir", dir)
	testkit.Must(t, err)
	return dir
}

// shellScript writes one, and returns its path.
func shellScript(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	testkit.Must(t, os.WriteFile(path, []byte("#!/bin/sh\n"+text+"\n"), 0o700))
	return path
}

// bulky writes a folder whose main.sh answers with a word. It is too large for a package to hold.
func bulky(t *testing.T, word string, size int) (glob string) {
	dir, noise := t.TempDir(), make([]byte, size)
	rand.New(rand.NewSource(1)).Read(noise)
	shellScript(t, dir, "main.sh", "echo "+word+" $(wc -c < noise)")
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "noise"), noise, 0o600))
	return dir + "/*"
}

func (p *platform) do(lines ...string) {
	p.t.Helper()
	for _, line := range lines {
		p.fission(strings.Fields(line)...)
	}
}

func (p *platform) wantAnswer(path, want string) {
	p.t.Helper()
	if got := get(p.Router + path); got.status != http.StatusOK || strings.TrimSpace(got.body) != want {
		p.t.Errorf("%s: want %q, got %+v", path, want, got)
	}
}

func (p *platform) awaitDepth(topic string, want uint64) {
	p.t.Helper()
	testkit.Eventually(p.t, func() error {
		depth, err := p.Depth(topic)
		if err == nil && depth != want {
			return fmt.Errorf("%s has %d messages to finish, not %d", topic, depth, want)
		}
		return err
	})
}

// writeFixture stores something of every kind, some of it finished and some waiting.
func writeFixture(t *testing.T, to string) {
	p, code, source := startBundle(t, newDataDir(t)), t.TempDir(), t.TempDir()
	shellScript(t, source, "build.sh", `printf '#!/bin/sh\necho built\n' > main.sh; echo compiling`)
	shellScript(t, source, "main.sh", "echo not built")
	zip := filepath.Join(code, "zipped.zip")
	p.do("env create --name sh --image binary --builder binary --poolsize 1",
		"secret create --name db --from-literal password=hunter2",
		"configmap create --name shop --from-literal currency=EUR",
		"fn create --name shop --env sh --url /shop --code "+shellScript(t, code, "first.sh", "echo first"),
		"fn update --name shop --secret db --env-from-configmap shop --code "+
			shellScript(t, code, "second.sh", "echo second $currency $(cat $FISSION_SECRETS_DIR/default/db/password)"),
		"alias create --name old --function shop --version 1",
		"route create --name old --function shop --function-alias old --url /old",
		"fn create --name built --env sh --entrypoint main.sh --url /built --wait --src "+source+"/*",
		"pkg create --name small --env sh --deploy "+bulky(t, "zipped", 10),
		"pkg getdeploy --name small -o "+zip)
	p.do("fn create --name zipped --env sh --entrypoint main.sh --url /zipped --deploy "+
		strings.TrimSpace(p.fission("archive", "get-url", "--id", strings.TrimSpace(p.fission("archive", "upload", "--name", zip)))),
		"route create --name trial --function zipped --url /trial",
		"canary create --name trial --httptrigger trial --oldfunction zipped --newfunction built --increment-interval 400000h",
		"timer create --name yearly --function built --cron @yearly",
		"fn create --name listen --env sh --async-retry-max-attempts 1 --code "+
			shellScript(t, code, "listen.sh", `body=$(cat); echo "heard $body" >&2; test "$body" != poison`),
		"route create --name later --function listen --url /later --method POST --invocation-mode async",
		"mqt create --name orders --function listen --topic orders --concurrency 1",
		"topic publish --topic orders --data finished", "topic publish --topic orders --data poison",
		"fn create --name notice --env sh --code "+shellScript(t, code, "notice.sh", `echo $HTTP_X_KUBERNETES_EVENT_TYPE $(grep '"name"') >&2`),
		"watch create --name maps --function notice --type configmap",
		"env create -n team --name sh --image binary --poolsize 0",
		"fn create -n team --name shop --env sh --url /team --code "+shellScript(t, code, "team.sh", "echo team"))
	p.logUntil("listen", "heard poison")
	p.logUntil("notice", "shop")
	p.awaitDepth("orders", 0)
	testkit.Must(t, p.Stop())

	p = startBundle(t, p.dataDir, "--apiserver", "--storage", "--router", "--poolmgr")
	p.do("topic publish --topic orders --data waiting-1", "topic publish --topic orders --data waiting-2", "configmap create --name missed")
	queued := readReply(newClient().Post(p.Router+"/later", "text/plain", strings.NewReader("queued")))
	testkit.Same(t, "the status of an asynchronous call", queued.status, http.StatusAccepted)
	testkit.Must(t, p.Stop())

	p = startBundle(t, p.dataDir, "--apiserver", "--storage") // These write no status.
	_, err := p.Fission("secret", "create", "--name", "last", "--from-literal", "in=the-journal")
	objects := p.objects()
	if !strings.Contains(fmt.Sprint(objects), "name:last") { // With no pool manager it is stored, and not live.
		t.Fatal(err)
	}
	for path, listed := range objects {
		if list, isList := listed.([]any); isList && len(list) == 0 {
			t.Errorf("the fixture has nothing at %s", path)
		}
	}
	text, err := json.MarshalIndent(objects, "", " ")
	testkit.Must(t, err)
	testkit.Must(t, os.WriteFile(filepath.Join(to, objectsFile), append(text, '\n'), 0o600))
	p.fission("backup", "-o", filepath.Join(to, backupFile))
	p.Kill()
	_, err = harness.Run("tar", "-czf", filepath.Join(to, directoryFile), "-C", p.dataDir, ".")
	testkit.Must(t, err)
}

func (p *platform) objects() map[string]any {
	p.t.Helper()
	objects := map[string]any{"token": p.Token}
	for _, kind := range append(kinds.All(), kinds.Of[*corev1.Secret](), kinds.Of[*corev1.ConfigMap]()) {
		var list []any
		testkit.Must(p.t, p.Get(kind.Path, nil, &list))
		objects[kind.Path] = list
	}
	return objects
}

// lacks says what part of want, which is JSON, got does not have. A later build may add fields.
func lacks(path string, got, want any) (missing []string) {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name := range want {
			missing = append(missing, lacks(path+"."+name, fields[name], want[name])...)
		}
		return missing
	case []any:
		if items, _ := got.([]any); len(items) == len(want) {
			for i := range want {
				missing = append(missing, lacks(path+"."+strconv.Itoa(i), items[i], want[i])...)
			}
			return missing
		}
	}
	if !reflect.DeepEqual(got, want) {
		return []string{fmt.Sprintf("%s is %.200v, not %.200v", path, got, want)}
	}
	return nil
}

// wantWhole checks all that writeFixture stored, but for what expires: outcomes, and topics' history.
func wantWhole(t *testing.T, fixture, dir string) {
	var want map[string]any
	text, err := os.ReadFile(filepath.Join(fixture, objectsFile))
	testkit.Must(t, err)
	testkit.Must(t, json.Unmarshal(text, &want))
	p := startBundle(t, dir, "--apiserver", "--storage", keepLogs)
	testkit.Same(t, "the differences", lacks("", p.objects(), want), nil)
	p.awaitDepth("orders", 2)
	testkit.Must(t, p.Stop())

	p = startBundle(t, dir, keepLogs)
	for path, answer := range map[string]string{"/shop": "second EUR hunter2", "/old": "first", "/built": "built", "/zipped": "zipped 10", "/team": "team"} {
		p.wantAnswer(path, answer)
	}
	p.awaitLog("listen", "heard ", "heard finished", "heard poison", "heard queued", "heard waiting-1", "heard waiting-2")
	p.awaitLog("notice", "name", `ADDED "name": "missed",`, `ADDED "name": "shop",`)
	var letters wire.DeadLetters
	if testkit.Must(t, p.Get(wire.DeadLettersPath, nil, &letters)); len(letters.Items) != 1 {
		t.Fatalf("the dead letters are %+v", letters)
	}
	p.awaitOutput("poison", "fn", "dlq", "show", "--id", letters.Items[0].ID)

	// No code has changed, and no version has been added.
	now := p.objects()
	for _, path := range []string{"/v2/packages", "/v2/functionversions"} {
		for _, object := range want[path].([]any) { // A later build may word a status otherwise.
			delete(object.(map[string]any), "status")
			delete(object.(map[string]any)["metadata"].(map[string]any), "resourceVersion")
		}
		testkit.Same(t, "the differences", lacks(path, now[path], want[path]), nil)
	}
	p.do("fn rollback --name shop")
	p.wantAnswer("/shop", "first")
}

// awaitLog waits until a function's lines that have a word are those that are wanted, once sorted.
func (p *platform) awaitLog(function, word string, want ...string) {
	p.t.Helper()
	testkit.Eventually(p.t, func() error {
		var got []string
		for _, line := range p.logUntil(function, "") {
			if strings.Contains(line.Message, word) {
				got = append(got, line.Message)
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			return fmt.Errorf("the log of %s has %q, not %q", function, got, want)
		}
		return nil
	})
}
