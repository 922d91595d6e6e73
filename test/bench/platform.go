package main

import (
	"errors"
	"os"
	"path/filepath"

	"example.com/fission-bundle/test/internal/harness"
)

// platform is a bundle with a data directory of its own, and an environment named node.
type platform struct {
	*harness.Bundle
	// code is the file of a one-line function.
	code string
}

// answer is what a function returns, in JavaScript.
const answer = `({ status: 200, body: 'hello\n' })`

func startPlatform(dir, name, function string, flags ...string) (platform, error) {
	p := platform{code: filepath.Join(dir, name+".js")}
	err := os.WriteFile(p.code, []byte("module.exports = "+function), 0o600)
	if err != nil {
		return p, err
	}
	if p.Bundle, err = harness.Start(dir, filepath.Join(dir, name), flags...); err != nil {
		return p, err
	}
	if _, err := p.Fission("env", "create", "--name", "node", "--image", "node"); err != nil {
		return p, errors.Join(err, p.Stop())
	}
	return p, nil
}

// deploy creates a function, and returns its URL.
func (p platform) deploy(name string, flags ...string) (string, error) {
	return deploy(&p.Client, name, p.code, flags...)
}

func deploy(to *harness.Client, name, code string, flags ...string) (string, error) {
	_, err := to.Fission(append([]string{"fn", "create", "--name", name, "--env", "node", "--code", code, "--url", "/" + name}, flags...)...)
	return to.Router + "/" + name, err
}
