package main

import (
	"errors"
	"fmt"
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
	if err := createEnvironment(&p.Client, "node"); err != nil {
		return p, errors.Join(err, p.Stop())
	}
	return p, nil
}

// deploy creates a function, and returns its URL.
func (p platform) deploy(name string, flags ...string) (string, error) {
	_, err := p.Fission(append([]string{"fn", "create", "--name", name, "--env", "node", "--code", p.code, "--url", "/" + name}, flags...)...)
	return p.Router + "/" + name, err
}

// onPlatform lends a new bundle that has one environment, named after its image.
func onPlatform(dir, image string, environmentFlags []string, measure func(*harness.Client) error) error {
	own, err := os.MkdirTemp(dir, image)
	if err != nil {
		return err
	}
	b, err := harness.Start(dir, filepath.Join(own, "data"))
	if err != nil {
		return err
	}
	if err = createEnvironment(&b.Client, image, environmentFlags...); err == nil {
		err = measure(&b.Client)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", image, err, b.Output())
	}
	return errors.Join(err, b.Stop())
}

func createEnvironment(p *harness.Client, image string, flags ...string) error {
	_, err := p.Fission(append([]string{"env", "create", "--name", image, "--image", image}, flags...)...)
	return err
}
