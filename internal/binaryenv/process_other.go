//go:build !linux

package binaryenv

import "syscall"

// ownProcessGroup lets one signal reach a program and its descendants.
func ownProcessGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}
