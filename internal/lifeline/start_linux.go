package lifeline

import (
	"errors"
	"os"
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"
)

// start has the kernel send the group SIGKILL, in place of SIGIO, when the pipe becomes readable.
//
// That can be set only once the group exists, so the parent-death signal covers the time until then.
// It follows the thread that started the child, which is therefore kept until all is over.
func start(cmd *exec.Cmd, held *os.File, over <-chan struct{}) error {
	cmd.SysProcAttr.Pdeathsig = unix.SIGKILL
	started := make(chan error)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		started <- cmd.Start()
		<-over
	}()
	if err := <-started; err != nil {
		return err
	}
	_, owner := unix.FcntlInt(held.Fd(), unix.F_SETOWN, -cmd.Process.Pid)
	_, signal := unix.FcntlInt(held.Fd(), unix.F_SETSIG, int(unix.SIGKILL))
	_, async := unix.FcntlInt(held.Fd(), unix.F_SETFL, unix.O_ASYNC)
	return os.NewSyscallError("fcntl", errors.Join(owner, signal, async))
}
