// Package environments holds the source of the Node.js and Python runtimes.
package environments

import (
	"embed"
	"io/fs"
)

//go:embed node/*.js node/*.mjs node/package.json
//go:embed python/server.py python/fission_runtime/*.py
var files embed.FS

// Files returns the runtimes, under node/ and python/. Copied to a directory,
// they run as "node DIR/node/server.js" and "python3 -u DIR/python/server.py".
func Files() fs.FS {
	return files
}
