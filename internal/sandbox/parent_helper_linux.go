package sandbox

import (
	"encoding/gob"
	"errors"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// mostFiles bounds the descriptors that a fork's helper starts with.
const mostFiles = 32

// startParent changes the root of the parent alone, since the helpers of forks build theirs from the machine's.
func (h *helper) startParent() (pid int, err error) {
	unix.CloseOnExec(h.link())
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

// serveHelpers starts a helper for each set of descriptors that the bundle sends, and replies with its id.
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
		start := &syscall.ProcAttr{Env: []string{helperVariable}, Sys: attributes}
		for _, fd := range fds {
			start.Files = append(start.Files, uintptr(fd))
		}
		var reply report
		if reply.PID, err = syscall.ForkExec(os.Args[0], os.Args, start); err != nil {
			reply.Error = "cannot start the sandbox's helper: " + err.Error()
		}
		if closeAll(fds); replies.Encode(reply) != nil {
			return
		}
	}
}

func receiveFiles(socket int) ([]int, error) {
	attached := make([]byte, unix.CmsgSpace(4*mostFiles))
	for {
		_, size, _, _, err := unix.Recvmsg(socket, make([]byte, 1), attached, unix.MSG_CMSG_CLOEXEC)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return nil, err
		}
		messages, _ := unix.ParseSocketControlMessage(attached[:size])
		if len(messages) != 1 {
			return nil, io.EOF
		}
		return unix.ParseUnixRights(&messages[0])
	}
}
