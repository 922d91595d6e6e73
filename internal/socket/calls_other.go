//go:build !linux || 386

package socket

import (
	"errors"
	"syscall"
)

func receive(fd uintptr, p []byte, flags int) (int, error) {
	for {
		if n, _, err := syscall.Recvfrom(int(fd), p, flags); !errors.Is(err, syscall.EINTR) {
			return n, err
		}
	}
}

func send(fd uintptr, p []byte) (int, error) {
	for {
		if n, err := syscall.Write(int(fd), p); !errors.Is(err, syscall.EINTR) {
			return n, err
		}
	}
}

// undelivered is not known here, so only a write's own progress counts.
func undelivered(uintptr) int { return 0 }
