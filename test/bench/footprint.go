package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/environments"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/sidecar"
	"example.com/fission-bundle/types"
)

// idlePeriod is how long a process is left alone before its memory is read.
const idlePeriod = 6 * time.Second

// footprint reads the resident memory, shared pages included, of a bundle and a fetcher that have each served a function.
func footprint(dir string) (results []result, err error) {
	p, err := startPlatform(dir, "footprint", "() => "+answer)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, p.Stop()) }()
	url, err := p.deploy("hello", "--requestsperpod", "1000", "--concurrency", "1")
	if err == nil {
		_, err = timeHello(url)
	}
	if err != nil {
		return nil, err
	}
	fetcher, stopPod, err := runPod(dir, p.code)
	if err != nil {
		return nil, err
	}
	defer stopPod()
	time.Sleep(idlePeriod)
	idle, idleErr := resident("idle bundle", p.Process.Pid, atMost(60))
	helpers, helpersErr := helpersOf(p.Process.Pid)
	beside, besideErr := resident("fetcher", fetcher, atMost(30))

	_, loadErr := usualLoad(url).run(2)
	time.Sleep(idlePeriod)
	rested, restedErr := resident("idle bundle after full load", p.Process.Pid, atMost(60))
	return []result{idle, rested, helpers, beside}, errors.Join(idleErr, helpersErr, besideErr, loadErr, restedErr)
}

func resident(name string, pid int, goal target) (result, error) {
	all, allErr := memoryOf(pid, "VmRSS")
	own, ownErr := memoryOf(pid, "RssAnon")
	return result{name + ", resident MiB", all, goal, fmt.Sprintf("%.1f MiB are its own, and the rest the program's shared pages", own)}, errors.Join(allErr, ownErr)
}

// helpersOf describes one of the copies of its own program that a bundle keeps.
func helpersOf(bundle int) (result, error) {
	programOf := func(pid int) os.FileInfo {
		info, _ := os.Stat(fmt.Sprintf("/proc/%d/exe", pid)) // Nil is the same as no file.
		return info
	}
	var helpers []int
	for _, pid := range descendantsOf(bundle) {
		if os.SameFile(programOf(pid), programOf(bundle)) {
			helpers = append(helpers, pid)
		}
	}
	if len(helpers) == 0 {
		return result{name: "a sandbox's helper, resident MiB", detail: "there is none"}, nil
	}
	one, err := resident("a sandbox's helper", helpers[0], target{})
	one.detail += fmt.Sprintf("; there are %d", len(helpers))
	return one, err
}

// runPod starts our Node.js runtime and a fetcher as a pod has them, has them serve a function, and returns the fetcher's process.
func runPod(dir, code string) (pid int, stopBoth func(), err error) {
	const token = "bench"
	sources := filepath.Join(dir, "pod", "environments")
	if err := os.CopyFS(sources, environments.Files()); err != nil {
		return 0, nil, err
	}
	settings := sidecar.Settings{CodeRoot: filepath.Join(dir, "pod", runner.CodeDir), TokenDigest: sidecar.Digest(token)}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = listener.Close() }() // The runtime has its own copy of both.
	settings.RuntimePort = listener.Addr().(*net.TCPAddr).Port
	socket, socketErr := listener.File()
	settings.Port, err = unusedPort()
	text, jsonErr := json.Marshal(settings)
	if err := errors.Join(err, socketErr, jsonErr, os.Mkdir(settings.CodeRoot, 0o700)); err != nil {
		return 0, nil, err
	}
	defer func() { _ = socket.Close() }()

	node := exec.Command("node", filepath.Join(sources, "node", "server.js"))
	node.Env, node.ExtraFiles = append(os.Environ(), "FISSION_LISTEN_FD=3"), []*os.File{socket}
	if err := node.Start(); err != nil {
		return 0, nil, err
	}
	fetcher := exec.Command(filepath.Join(dir, "fission-bundle"), "--fetcher", "--"+sidecar.SettingsFlag, string(text))
	fetcher.Env = []string{"GOMAXPROCS=2"}
	if err := fetcher.Start(); err != nil {
		stop(node)
		return 0, nil, err
	}
	stopBoth = func() {
		stop(fetcher)
		stop(node)
	}
	if err = assign(sidecar.NewClient("127.0.0.1:"+strconv.Itoa(settings.Port), token), code); err == nil {
		_, err = timeHello("http://" + listener.Addr().String())
	}
	if err != nil {
		stopBoth()
	}
	return fetcher.Process.Pid, stopBoth, err
}

// assign does what a pool manager does with a new pod.
func assign(fetcher sidecar.Client, code string) error {
	defer fetcher.Close()
	literal, err := os.ReadFile(code)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), 30*time.Second)
	defer cancel()
	for fetcher.AwaitListening(ctx) != nil && ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
	function := &metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "hello", UID: "hello"}
	return fetcher.Specialize(ctx, sidecar.Assignment{
		Specialization: runner.Specialization{
			Load:       types.FunctionLoadRequest{FunctionMetadata: function, EnvVersion: 2},
			Deployment: types.Archive{Type: types.ArchiveLiteral, Literal: literal},
		},
		Nameplate: sidecar.Nameplate{UID: function.UID},
	})
}

func unusedPort() (int, error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}
