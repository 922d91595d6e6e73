// Package lifeline starts processes that cannot outlive this one.
//
// A lifeline is a pipe that nothing is written to. When its writing end closes, on purpose or
// because this process died in any way, the child's whole process group is killed. The child has
// no part in that, so it works on one that is stuck in a loop. The parent-death signal alone would
// reach only the child itself.
package lifeline

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

// Start starts cmd in a process group of its own, with the lifeline as its last extra file. Call
// cut, once, when cmd has been waited for: it kills what is left of the group.
func Start(cmd *exec.Cmd) (cut func(), err error) {
	held, anchor, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	over := make(chan struct{})
	cut = func() {
		close(over)
		sever(held, anchor)
	}
	cmd.ExtraFiles = append(cmd.ExtraFiles, held)
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	if err := start(cmd, held, over); err != nil {
		if cmd.Process != nil {
			err = errors.Join(err, cmd.Process.Kill(), cmd.Wait())
		}
		cut()
		return nil, err
	}
	return cut, nil
}

func sever(held, anchor *os.File) {
	_ = anchor.Close() // First, since the signal goes only to a reading end that is open.
	_ = held.Close()
}
