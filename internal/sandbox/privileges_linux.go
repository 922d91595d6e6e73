package sandbox

import (
	"os"

	"golang.org/x/sys/unix"
)

// capabilities returns the first 32 of those that this thread can use, a bit each.
func capabilities() (uint32, error) {
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return sets[0].Effective, os.NewSyscallError("capget", err)
}

func setCapabilities(effective, permitted uint32) error {
	sets := [2]unix.CapUserData{{Effective: effective, Permitted: permitted}}
	return os.NewSyscallError("capset", unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0]))
}

// dropPrivileges leaves this thread, and what it starts, no capabilities but kept, and no way to gain any.
// With no_new_privs, not even root gets them back by running a program.
func dropPrivileges(kept uint32) error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	return setCapabilities(kept, kept)
}
