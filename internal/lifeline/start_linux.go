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
	return arm(held, cmd.Process.Pid)
}

// Adopt is Start for a child that another process starts on this one's behalf. The function start
// hands it the lifeline, and returns its process group. It must do nothing until Adopt has returned.
func Adopt(start func(lifeline *os.File) (group int, err error)) (cut func(), err error) {
	held, anchor, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cut = func() { sever(held, anchor) }
	group, err := start(held)
	if err == nil {
		err = arm(held, group)
	}
	if err != nil {
		cut()
		return nil, err
	}
	return cut, nil
}

func arm(held *os.File, group int) error {
	_, owner := unix.FcntlInt(held.Fd(), unix.F_SETOWN, -group)
	_, signal := unix.FcntlInt(held.Fd(), unix.F_SETSIG, int(unix.SIGKILL))
	_, async := unix.FcntlInt(held.Fd(), unix.F_SETFL, unix.O_ASYNC)
	return os.NewSyscallError("fcntl", errors.Join(owner, signal, async))
}
