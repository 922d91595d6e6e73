package sandbox

import (
	"errors"
	"io"
	"net"
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// socketPair returns an end that is told who sends to it, and one for another process.
func socketPair() (ours *net.UnixConn, theirs *os.File, err error) {
	file, theirs, err := filePair()
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = file.Close() }() // The connection is a copy.
	var conn net.Conn
	if err = unix.SetsockoptInt(int(file.Fd()), unix.SOL_SOCKET, unix.SO_PASSCRED, 1); err == nil {
		conn, err = net.FileConn(file)
	}
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return conn.(*net.UnixConn), theirs, nil
}

func filePair() (a, b *os.File, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	return os.NewFile(uintptr(pair[0]), "socket"), os.NewFile(uintptr(pair[1]), "socket"), nil
}

// sendFiles also sets the deadline for a reply.
func sendFiles(conn *net.UnixConn, files ...*os.File) error {
	defer runtime.KeepAlive(files)
	fds := make([]int, len(files))
	for i, file := range files {
		fds[i] = int(file.Fd())
	}
	_ = conn.SetDeadline(time.Now().Add(setUpTimeout)) // It fails only on a closed connection.
	_, _, err := conn.WriteMsgUnix([]byte{0}, unix.UnixRights(fds...), nil)
	return err
}

func receiveFiles(socket int) ([]int, error) {
	attached := make([]byte, unix.CmsgSpace(4*lifelineSlot))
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
