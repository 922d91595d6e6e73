package binaryenv

import "syscall"

// ownProcessGroup lets one signal reach a program and its descendants. A signal
// to the runtime's group then misses the program, so it is tied to the runtime's life.
func ownProcessGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
