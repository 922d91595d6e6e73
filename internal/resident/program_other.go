//go:build !linux

package resident

// ReleaseProgram does nothing here.
func ReleaseProgram() {}
