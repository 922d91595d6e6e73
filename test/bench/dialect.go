package main

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"example.com/fission-bundle/test/internal/harness"
)

var (
	//go:embed floor.js
	nodeFloor string
	//go:embed floor.py
	pythonFloor string
)

// dialect is a runtime's one-line function, with the bare server that is its floor.
type dialect struct {
	title, environment, program string
	// file is where a package has the function.
	file, function string
	// dependencies is the folder in which a package has them.
	dependencies string
	floor        string
}

func nodeDialect() dialect {
	return dialect{title: "Node.js", environment: "node", program: "node", file: "index.js",
		function: "module.exports = () => " + answer, dependencies: "node_modules", floor: nodeFloor}
}

func pythonDialect() dialect {
	return dialect{title: "Python", environment: "python", program: "python3", file: "main.py",
		function: `def main(): return "hello\n"`, dependencies: ".", floor: pythonFloor}
}

func dialects() []dialect { return []dialect{nodeDialect(), pythonDialect()} }

// needModule fails unless python3 can import it.
func needModule(name string) error {
	if _, err := harness.Run("python3", "-c", "import "+name); err != nil {
		return fmt.Errorf("python3 cannot import %s; install it, or add its directory to PYTHONPATH", name)
	}
	return nil
}

// writeFunction returns the path of the file.
func (d dialect) writeFunction(dir string) (string, error) {
	path := filepath.Join(dir, d.file)
	return path, os.WriteFile(path, []byte(d.function), 0o600)
}

// startFloor returns once the server has answered a health check.
func (d dialect) startFloor(code string) (floor *exec.Cmd, url string, err error) {
	floor = exec.Command(d.program, "-", code)
	floor.Stdin = strings.NewReader(d.floor)
	output, err := floor.StdoutPipe()
	if err == nil {
		err = floor.Start()
	}
	if err != nil {
		return nil, "", err
	}
	var port int
	if _, err = fmt.Fscan(output, &port); err == nil {
		url = fmt.Sprintf("http://127.0.0.1:%d/", port)
		_, err = get(url + "healthz")
	}
	if err != nil {
		stop(floor)
		return nil, "", fmt.Errorf("the floor's server did not start: %w", err)
	}
	return floor, url, nil
}
