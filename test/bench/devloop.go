package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/fission-bundle/test/internal/harness"
)

const (
	saves = 15
	// typing is the time between saves, in which pools refill.
	typing = time.Second
)

// A language has the text of a function that answers with a string.
type language struct{ name, runtime, file, code string }

// devLoop times saves under fission dev, in turn with cold starts of the same code on the same platform.
func devLoop(dir string) (results []result, err error) {
	data := filepath.Join(dir, "dev")
	b, err := harness.Start(dir, data)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, b.Stop()) }()
	for _, l := range []language{
		{"Python", "python", "loop.py", "def main():\n    return %q\n"},
		{"Node.js", "node", "loop.js", "module.exports = () => ({ status: 200, body: %q });\n"},
	} {
		l.file = filepath.Join(dir, l.file)
		r, err := l.timeSaves(b, "FISSION_DATA_DIR="+data, "XDG_CACHE_HOME="+filepath.Join(dir, "dev-cache"))
		if err != nil {
			return nil, fmt.Errorf("fission dev with %s: %w", l.name, err)
		}
		results = append(results, r)
	}
	return results, nil
}

func (l language) timeSaves(b *harness.Bundle, environ ...string) (_ result, err error) {
	hello := l.file + ".hello"
	if err := errors.Join(l.save(hello, "hello\n"), l.save(l.file, "hello\n")); err != nil {
		return result{}, err
	}
	if _, err := b.Fission("env", "create", "--name", l.runtime, "--image", l.runtime); err != nil {
		return result{}, err
	}
	dev := b.Command("dev", l.file)
	dev.Env, dev.Stderr = environ, os.Stderr
	if err := startUntilDeployed(dev); err != nil {
		return result{}, err
	}
	defer func() { err = errors.Join(err, dev.Process.Signal(os.Interrupt), dev.Wait()) }()

	saved, cold := make([]time.Duration, saves), make([]time.Duration, saves)
	for i := range saves {
		name := fmt.Sprint(l.runtime, "-", i)
		if _, err := b.Fission("fn", "create", "--name", name, "--env", l.runtime, "--code", hello, "--url", "/"+name); err != nil {
			return result{}, err
		}
		time.Sleep(typing)
		if cold[i], err = timeHello(b.Router + "/" + name); err != nil {
			return result{}, err
		}
		time.Sleep(typing)
		if saved[i], err = l.timeSave(b.Router+"/loop", name); err != nil {
			return result{}, err
		}
	}
	return result{
		name: "ms from save to new " + l.name + " code answering, p50, beyond a cold start", figure: (median(saved) - median(cold)).Seconds() * 1000, target: atMost(200),
		detail: fmt.Sprintf("%v against %v; the slowest took %v",
			median(saved).Round(time.Microsecond), median(cold).Round(time.Microsecond), slices.Max(saved).Round(time.Microsecond)),
	}, nil
}

func startUntilDeployed(dev *exec.Cmd) error {
	output, err := dev.StdoutPipe()
	if err == nil {
		err = dev.Start()
	}
	if err != nil {
		return err
	}
	defer time.AfterFunc(time.Minute, func() { _ = dev.Process.Kill() }).Stop()
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.Contains(lines.Text(), "Deployed") {
			go func() { _, _ = io.Copy(io.Discard, output) }() // It ends with the command.
			return nil
		}
	}
	return errors.Join(errors.New("it deployed nothing"), dev.Wait())
}

// save writes a file as many editors do: by renaming another over it.
func (l language) save(file, answer string) error {
	return errors.Join(os.WriteFile(file+"~", fmt.Appendf(nil, l.code, answer), 0o600), os.Rename(file+"~", file))
}

func (l language) timeSave(url, answer string) (time.Duration, error) {
	start := time.Now()
	if err := l.save(l.file, answer); err != nil {
		return 0, err
	}
	for ; time.Since(start) < time.Minute; time.Sleep(2 * time.Millisecond) {
		if body, err := get(url); err != nil || body == answer {
			return time.Since(start), err
		}
	}
	return 0, errors.New("a save did not go live")
}
