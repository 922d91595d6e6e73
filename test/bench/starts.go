package main

import (
	_ "embed"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"example.com/fission-bundle/test/internal/harness"
)

const (
	emptyPoolStarts = 15
	crowd           = 100
	crowdRounds     = 3
)

var (
	//go:embed bare.js
	bareNode string
	//go:embed bare.py
	barePython string
)

// interpreter runs one language's functions, and its floor.
type interpreter struct {
	image, path string
	// bare is the file of the floor's server.
	bare string
	// function is the source of one that answers with the text that is put in it.
	function string
}

func findNode(dir string) (interpreter, error) {
	path, err := harness.Run("node", "-p", "process.execPath")
	i := interpreter{"node", strings.TrimSpace(path), filepath.Join(dir, "bare.js"), "module.exports = () => ({ status: 200, body: %q })"}
	return i, errors.Join(err, os.WriteFile(i.bare, []byte(bareNode), 0o600))
}

func findPython(dir string) (interpreter, error) {
	path, err := harness.Run("python3", "-c", "import flask, sys; print(sys.executable)")
	if err != nil {
		return interpreter{}, fmt.Errorf("this needs a python3 that has Flask: %w", err)
	}
	i := interpreter{"python", strings.TrimSpace(path), filepath.Join(dir, "bare.py"),
		"import flask\n\ndef main():\n    return flask.request.args.get('text', %q)\n"}
	return i, os.WriteFile(i.bare, []byte(barePython), 0o600)
}

// emptyPool times first requests in environments that keep no runtimes waiting.
func emptyPool(dir string) ([]result, error) {
	node, nodeErr := findNode(dir)
	python, pythonErr := findPython(dir)
	if err := errors.Join(nodeErr, pythonErr); err != nil {
		return nil, err
	}
	var results []result
	for _, m := range []struct {
		name string
		interpreter
		flags []string
	}{
		{"Node.js", node, nil},
		{"Python", python, nil},
		{"Python that is not forked", python, []string{"--runtime-env", "PYTHONHASHSEED=random"}},
	} {
		ours, floor := make([]time.Duration, emptyPoolStarts), make([]time.Duration, emptyPoolStarts)
		err := m.withFunctions(dir, emptyPoolStarts, append(m.flags, "--poolsize", "0"), func(p *harness.Client) (err error) {
			for n := 0; n < emptyPoolStarts && err == nil; n++ {
				time.Sleep(settle)
				if floor[n], err = m.timeBare(1); err == nil {
					time.Sleep(settle)
					ours[n], err = timeCalls(p, n, 1)
				}
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		results = append(results, ratio("empty pool, "+m.name+", over a bare start", ours, floor, atMost(1.3), ""))
	}
	return results, nil
}

// coldCrowd calls many different Python functions at once, none of which has an instance.
func coldCrowd(dir string) ([]result, error) {
	python, err := findPython(dir)
	if err != nil {
		return nil, err
	}
	ours, floor := make([]time.Duration, crowdRounds), make([]time.Duration, crowdRounds)
	for round := range crowdRounds {
		err := python.withFunctions(dir, crowd, nil, func(p *harness.Client) (err error) {
			if err = awaitFullPool(p); err == nil {
				floor[round], err = python.timeBare(crowd)
			}
			if err == nil {
				time.Sleep(settle)
				ours[round], err = timeCalls(p, 0, crowd)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return []result{ratio(fmt.Sprintf("%d cold Python functions, over %[1]d bare starts", crowd), ours, floor, atMost(1.0/3), "")}, nil
}

// withFunctions is onPlatform with so many numbered functions. Each answers with its own name.
func (i interpreter) withFunctions(dir string, functions int, environmentFlags []string, measure func(*harness.Client) error) error {
	return onPlatform(dir, i.image, environmentFlags, func(p *harness.Client) error {
		if err := i.createFunctions(p, dir, functions); err != nil {
			return err
		}
		return measure(p)
	})
}

func (i interpreter) createFunctions(p *harness.Client, dir string, functions int) error {
	var creators errgroup.Group
	creators.SetLimit(4)
	for n := range functions {
		creators.Go(func() error {
			name := numbered(n)
			code := filepath.Join(dir, name+filepath.Ext(i.bare))
			if err := os.WriteFile(code, fmt.Appendf(nil, i.function, name), 0o600); err != nil {
				return err
			}
			_, err := p.Fission("fn", "create", "--name", name, "--env", i.image, "--code", code, "--url", "/"+name)
			return err
		})
	}
	return creators.Wait()
}

func numbered(n int) string { return fmt.Sprint("function-", n) }

// timeCalls calls so many of the numbered functions at once. It fails if one had an instance.
func timeCalls(p *harness.Client, first, count int) (time.Duration, error) {
	for n := range count {
		if running, err := p.Instances(numbered(first + n)); err != nil || len(running) > 0 {
			return 0, errors.Join(err, fmt.Errorf("%s is not known to be cold", numbered(first+n)))
		}
	}
	return timeTogether(count, func(n int) error {
		name := numbered(first + n)
		body, err := get(p.Router + "/" + name)
		if err == nil && body != name {
			err = fmt.Errorf("%s answered %q", name, body)
		}
		return err
	})
}

// timeBare starts so many of the floor's servers at once, and times them until all have answered.
func (i interpreter) timeBare(count int) (time.Duration, error) {
	home, _ := os.UserHomeDir() // Flask may be installed there.
	servers, listeners := make([]*exec.Cmd, count), make([]*net.TCPListener, count)
	defer func() {
		for n, server := range servers {
			if server != nil && server.Process != nil {
				stop(server)
			}
			_ = listeners[n].Close() // It is closed already, unless something failed.
		}
	}()
	for n := range count {
		var err error
		if listeners[n], err = net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}); err != nil {
			return 0, err
		}
	}
	return timeTogether(count, func(n int) error {
		socket, err := listeners[n].File()
		if err != nil {
			return err
		}
		servers[n] = exec.Command(i.path, i.bare)
		// As few variables as an instance has: some, such as NODE_EXTRA_CA_CERTS, slow a start.
		servers[n].Env, servers[n].ExtraFiles = []string{"LANG=C.UTF-8", "HOME=" + home}, []*os.File{socket}
		if err := errors.Join(servers[n].Start(), socket.Close(), listeners[n].Close()); err != nil {
			return err
		}
		_, err = timeHello("http://" + listeners[n].Addr().String())
		return err
	})
}

func timeTogether(count int, task func(n int) error) (time.Duration, error) {
	var tasks errgroup.Group
	start := time.Now()
	for n := range count {
		tasks.Go(func() error { return task(n) })
	}
	err := tasks.Wait()
	return time.Since(start), err
}
