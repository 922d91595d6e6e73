package sandbox

import "path/filepath"

// ShowsSuccessorOf reports whether a process that is running would see a file that replaced a hidden one.
// What hides a file goes with it, so only a directory that is not shown keeps hiding.
func (s *Sandbox) ShowsSuccessorOf(file string) bool {
	if !s.OwnRoot() { // Landlock grants each neighbour of a hidden file, and not their directory.
		return false
	}
	resolved, _, err := resolve(file)
	shown := false
	for _, l := range s.machine.viewWith(nil).Layers {
		if err == nil && Holds(l.At, filepath.Dir(resolved)) {
			shown = !l.hides()
		}
	}
	return shown
}
