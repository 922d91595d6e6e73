package bundle

import "golang.org/x/sys/unix"

// machineMemory is in bytes, and 0 if it is not known.
func machineMemory() uint64 {
	size, _ := unix.SysctlUint64("hw.memsize")
	return size
}
