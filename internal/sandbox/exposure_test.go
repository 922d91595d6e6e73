package sandbox

import (
	"os"
	"path/filepath"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

func TestOnlyAHiddenDirectoryHidesTheSuccessorOfAFile(t *testing.T) {
	root := t.TempDir()
	want := map[string]bool{"etc/token": true, "etc/data/token": false, "var/token": false}
	s := &Sandbox{level: namespaced, machine: machine{visible: []string{root + "/etc"}, hidden: []string{root + "/etc/data"}}}
	for name := range want {
		file := filepath.Join(root, name)
		testkit.Must(t, os.MkdirAll(filepath.Dir(file), 0o700))
		testkit.Must(t, os.WriteFile(file, nil, 0o600))
		s.machine.hidden = append(s.machine.hidden, file)
	}
	for name, shown := range want {
		testkit.Same(t, name, s.ShowsSuccessorOf(filepath.Join(root, name)), shown)
	}
}
