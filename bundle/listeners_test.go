package bundle

import (
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
)

// Root binds any port, so the errors are made as package net makes them.
func TestAnAddressThatCannotBeBoundHasItsOwnRemedy(t *testing.T) {
	for errno, want := range map[syscall.Errno]string{
		syscall.EADDRINUSE:    "127.0.0.1:80; stop what listens there, or choose another with --router-addr",
		syscall.EACCES:        "permission denied; ports below 1024 need privileges, so choose a higher one with --router-addr",
		syscall.EADDRNOTAVAIL: "give --router-addr one of this machine's own addresses",
		syscall.EINVAL:        "--router-addr takes HOST:PORT",
	} {
		refusal := &net.OpError{Op: "listen", Net: "tcp", Err: os.NewSyscallError("bind", errno)}
		if got := (listener{name: "router", address: "127.0.0.1:80"}).explainBinding(refusal).Error(); !strings.Contains(got, want) {
			t.Errorf("%v: got %q, want it to have %q", errno, got, want)
		}
	}
}
