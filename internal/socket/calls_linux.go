//go:build !386

package socket

import (
	"syscall"
	"unsafe"
)

// These calls cannot block, so the scheduler is not told of them. If it were, it would take the
// processor from each that a woken peer delays, and wake another thread to use it.

func receive(fd uintptr, p []byte, flags int) (int, error) {
	return call(syscall.SYS_RECVFROM, fd, p, flags)
}

func send(fd uintptr, p []byte) (int, error) {
	return call(syscall.SYS_SENDTO, fd, p, syscall.MSG_NOSIGNAL)
}

// undelivered is how much the socket holds that its peer has not taken.
func undelivered(fd uintptr) int {
	var n int32
	_, _, _ = syscall.RawSyscall(syscall.SYS_IOCTL, fd, syscall.TIOCOUTQ, uintptr(unsafe.Pointer(&n))) // A failure shows as no progress.
	return int(n)
}

func call(number, fd uintptr, p []byte, flags int) (int, error) {
	for {
		n, _, errno := syscall.RawSyscall6(number, fd, uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), uintptr(flags|syscall.MSG_DONTWAIT), 0, 0)
		switch errno {
		case 0:
			return int(n), nil
		case syscall.EINTR:
		default:
			return 0, errno
		}
	}
}
