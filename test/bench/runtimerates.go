package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"example.com/fission-bundle/environments"
	"example.com/fission-bundle/types"
)

const (
	directRounds = 7
	directTarget = "/?say=hello"
	// routerHeaders are those that the router adds to a request.
	routerHeaders = `X-Fission-Function-Name: hello
X-Fission-Function-Namespace: default
X-Fission-Function-Uid: 7c9e6679-7425-40de-944b-e07fc1f90ae7
X-Fission-Function-Resourceversion: 12
X-Fission-Request-Id: 3f1c0a52-9d6b-4e87-b0c4-5a2e7d918f36
X-Fission-Full-Url: /hello?say=hello
X-Forwarded-For: 127.0.0.1
X-Forwarded-Proto: http
X-Forwarded-Host: localhost:8888
Forwarded: host=localhost:8888;`
)

func directFiles() map[string]string {
	return map[string]string{
		"function.js": nodeDialect().function,
		"bare.js": `const handler = require('./function.js');
require('node:http').createServer((request, response) => response.end(handler().body)).listen({ fd: 3 });`,
		"view.py": "import flask\ndef main(): return flask.request.args['say'] + '\\n'",
		"app.py":  "import flask, view\napp = flask.Flask(__name__)\napp.route('/')(view.main)",
	}
}

// contender is a server that is called with no router in between. It listens on descriptor 3.
type contender struct {
	name    string
	command []string
	// function is the file that a runtime of ours is asked to load.
	function string

	address string
	rates   []int
}

// runtimeRates compares the requests a second of our runtimes with those of other servers.
func runtimeRates(dir string) ([]result, error) {
	if err := errors.Join(needModule("flask"), needModule("gunicorn")); err != nil {
		return nil, err
	}
	dir = filepath.Join(dir, "direct")
	err := os.CopyFS(dir, environments.Files())
	for name, text := range directFiles() {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	if err != nil {
		return nil, err
	}
	gunicorn := func(worker string) *contender {
		return &contender{name: "gunicorn's " + worker + " worker",
			command: []string{"python3", "-m", "gunicorn", "--bind", "fd://3", "--workers", "1", "--worker-class", worker, "app:app"}}
	}
	node := &contender{name: "our Node.js runtime", command: []string{"node", "node/server.js"}, function: "function.js"}
	bare := &contender{name: "node:http", command: []string{"node", "bare.js"}}
	python := &contender{name: "our Python runtime", command: []string{"python3", "-u", "python/server.py"}, function: "view.py"}
	faster, slower := gunicorn("sync"), gunicorn("gthread")
	if err := errors.Join(contend(dir, node, bare), contend(dir, python, faster, slower)); err != nil {
		return nil, err
	}
	if median(slower.rates) > median(faster.rates) {
		faster, slower = slower, faster
	}
	return []result{
		ratio("Node.js requests a second, over node:http", node.rates, bare.rates, atLeast(0.7), ""),
		ratio("Python requests a second, over gunicorn", python.rates, faster.rates, atLeast(1.5),
			fmt.Sprintf("that is %s, and %s has %s", faster.name, slower.name, rounded(median(slower.rates)))),
	}, nil
}

// contend has the servers take turns.
func contend(dir string, contenders ...*contender) error {
	for _, c := range contenders {
		end, err := c.start(dir)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		defer end()
	}
	var loads []load
	for _, c := range contenders {
		loads = append(loads, c.load())
	}
	rates, err := ratesInTurn(directRounds, 1, loads...)
	for i := range rates {
		contenders[i].rates = rates[i]
	}
	return err
}

func (c *contender) load() load {
	return load{"http://" + c.address + directTarget, usualClients, strings.Split(routerHeaders, "\n")}
}

func (c *contender) start(dir string) (end func(), err error) {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	c.address = listener.Addr().String()
	socket, err := listener.File()
	if err := errors.Join(err, listener.Close()); err != nil {
		return nil, err
	}
	var output bytes.Buffer
	cmd := exec.Command(c.command[0], c.command[1:]...)
	cmd.Dir, cmd.ExtraFiles, cmd.Stdout, cmd.Stderr = dir, []*os.File{socket}, &output, &output
	cmd.Env = append(os.Environ(), "FISSION_LISTEN_FD=3")
	if err := errors.Join(cmd.Start(), socket.Close()); err != nil {
		return nil, err
	}
	end = func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // On this, gunicorn ends its worker too. It may have ended already.
		_ = cmd.Wait()                          // It was told to end.
	}
	if err = c.loadFunction(dir); err == nil {
		_, err = c.load().checkReply()
	}
	if err != nil {
		end()
		return nil, fmt.Errorf("%w\n%s", err, &output)
	}
	return end, nil
}

// loadFunction first leaves a runtime waiting, as the pool does.
func (c *contender) loadFunction(dir string) error {
	if c.function == "" {
		return nil
	}
	if _, err := get("http://" + c.address + "/healthz"); err != nil {
		return err
	}
	time.Sleep(settle)
	body, err := json.Marshal(types.FunctionLoadRequest{FilePath: filepath.Join(dir, c.function)})
	if err != nil {
		return err
	}
	reply, err := http.Post("http://"+c.address+"/v2/specialize", "application/json", bytes.NewReader(body))
	if err != nil {
		return err
	}
	return reply.Body.Close() // The first call shows whether it has loaded.
}
