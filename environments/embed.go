// Package environments holds the source of the Node.js and Python runtimes, and the built-in builders' scripts.
package environments

import (
	"embed"
	"io/fs"
)

//go:embed node/*.js node/*.mjs node/package.json
//go:embed python/server.py python/fission_runtime/*.py
//go:embed builders/*/build
var files embed.FS

// Files returns the runtimes, under node/ and python/. Copied to a directory,
// they run as "node DIR/node/server.js" and "python3 -u DIR/python/server.py".
// Each builder is the script builders/NAME/build, which needs its executable bit back.
func Files() fs.FS {
	return files
}
