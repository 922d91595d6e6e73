// Package early lets a program that imports it act as a sandbox's helper.
//
// Go initialises a package once its imports are done, and otherwise in the order of import paths. So
// this one comes before net/http and all that needs it, whose initialisation is half of the time that
// the program takes to start, and which every sandbox would wait for.
package early

import (
	"os"

	"example.com/fission-bundle/internal/sandbox"
)

func init() { sandbox.InitIfAsked(os.Args) }
