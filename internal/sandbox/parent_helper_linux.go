package sandbox

import (
	"encoding/gob"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

// startParent changes the root of the parent alone, since the helpers of forks build theirs from the machine's.
func (h *helper) startParent() (pid int, err error) {
	unix.CloseOnExec(h.link())
	unix.CloseOnExec(h.link() + 1) // The parent gets the lifeline one lower.
	go serveHelpers(os.NewFile(uintptr(h.link()), "link"), h.Level)
	return h.startCommand(func() error {
		if h.Level != namespaced {
			return nil
		}
		return inTurn(
			func() error { return os.NewSyscallError("unshare", unix.Unshare(unix.CLONE_NEWNS)) },
			func() error { _, err := enterRoot(h.plan); return err },
			func() error { return pivotTo(rootOf(h.plan)) },
			func() error { return dropPrivileges(0) },
		)
	})
}

// pivotTo follows enterRoot, and takes the machine's root out of the mount namespace. A root that is
// merely changed may keep a process from entering a user namespace, as each fork must.
func pivotTo(root string) error {
	return inTurn(
		func() error { return os.NewSyscallError("chroot", unix.Chroot(outside("/"))) },
		func() error { return os.Chdir(root) },
		func() error { return os.NewSyscallError("pivot_root", unix.PivotRoot(".", ".")) },
		func() error { return os.NewSyscallError("umount", unix.Unmount(".", unix.MNT_DETACH)) },
	)
}

// serveHelpers starts a helper for each conversation and lifeline that the bundle sends, and replies with its id.
func serveHelpers(link *os.File, l level) {
	defer func() { _ = link.Close() }()
	attributes := &syscall.SysProcAttr{}
	if l == namespaced {
		attributes = newNamespaces(allNamespaces)
	}
	attributes.Cloneflags |= unix.CLONE_PARENT
	attributes.Setpgid = true
	for replies := gob.NewEncoder(link); ; {
		fds, err := receiveFiles(int(link.Fd()))
		if err != nil {
			return
		}
		conversation, held := uintptr(fds[0]), uintptr(fds[1])
		start := &syscall.ProcAttr{Env: []string{helperVariable}, Sys: attributes, Files: slices.Concat(
			[]uintptr{conversation, 1, 2}, slices.Repeat([]uintptr{conversation}, lifelineSlot-3), []uintptr{held})}
		var reply report
		if reply.PID, err = syscall.ForkExec(os.Args[0], os.Args, start); err != nil {
			reply.Error = "cannot start the sandbox's helper: " + err.Error()
		}
		if closeAll(fds); replies.Encode(reply) != nil {
			return
		}
	}
}
