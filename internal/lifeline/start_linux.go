package lifeline

import (
	"errors"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"
)

// start has the kernel send the group SIGKILL, in place of SIGIO, when the pipe becomes readable.
func start(cmd *exec.Cmd, held *os.File) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	_, owner := unix.FcntlInt(held.Fd(), unix.F_SETOWN, -cmd.Process.Pid)
	_, signal := unix.FcntlInt(held.Fd(), unix.F_SETSIG, int(unix.SIGKILL))
	_, async := unix.FcntlInt(held.Fd(), unix.F_SETFL, unix.O_ASYNC)
	return os.NewSyscallError("fcntl", errors.Join(owner, signal, async))
}
