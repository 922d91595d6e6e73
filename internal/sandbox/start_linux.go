package sandbox

import (
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"example.com/fission-bundle/internal/lifeline"
)

// setUpTimeout is for a helper that hangs, as on a network file system that has gone.
const setUpTimeout = 30 * time.Second

// startConfined starts a helper, and returns when that has started the command, or become it.
func (s *Sandbox) startConfined(p *Process, spec Spec) error {
	helper, theirs, err := newConversation()
	if err != nil {
		return err
	}
	p.cmd.Path, p.cmd.Args, p.cmd.Stdin = s.executable, []string{s.executable, helperFlag}, theirs
	p.cmd.Env = []string{"GOMAXPROCS=1"}
	if s.OwnRoot() {
		p.cmd.SysProcAttr = newNamespaces()
	}
	p.cut, err = lifeline.Start(p.cmd)
	if _ = theirs.Close(); err != nil {
		_ = helper.conn.Close()
		return err
	}
	if p.pid, err = helper.begin(s.planFor(spec)); err != nil {
		p.Kill()
		_ = p.cmd.Wait() // The report says more.
		p.cut()
	} else if s.OwnRoot() {
		p.helper = helper
		return nil
	}
	_ = helper.conn.Close()
	return err
}

func (s *Sandbox) planFor(spec Spec) plan {
	mounts := slices.Clone(spec.Mounts)
	for i, m := range mounts {
		mounts[i].At = s.Path(m)
	}
	return plan{
		Level: s.level, Command: spec.Command, WorkDir: cmp.Or(spec.WorkDir, "/"), Private: spec.Private,
		Variables:   (&exec.Cmd{Env: append([]string{}, spec.Variables...)}).Environ(), // Of two values, the later.
		View:        s.machine.viewWith(mounts),
		Files:       len(spec.Files) + 1, // The last is the lifeline.
		MemoryLimit: spec.MemoryLimit,
	}
}

// newNamespaces keeps the user's own ids, so that both sides can use what the other writes.
func newNamespaces() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID,
		UidMappings: sameIDs(os.Geteuid(), "/proc/self/uid_map", unix.CAP_SETUID),
		GidMappings: sameIDs(os.Getegid(), "/proc/self/gid_map", unix.CAP_SETGID),
		// An ordinary user would lose them on starting the helper. The last three are for overlays.
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_SYS_CHROOT, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN},
	}
}

// sameIDs maps all ids if it may, so that root's helper can reach a program in another user's home.
func sameIDs(own int, table string, needed int) (ids []syscall.SysProcIDMap) {
	if held, _ := capabilities(); held&(1<<needed) != 0 {
		ranges, _ := readSetting(table)
		for line := range strings.Lines(ranges) {
			var first, outside, count int
			if _, err := fmt.Sscan(line, &first, &outside, &count); err == nil {
				ids = append(ids, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: count})
			}
		}
	}
	if ids == nil {
		return []syscall.SysProcIDMap{{ContainerID: own, HostID: own, Size: 1}}
	}
	return ids
}

func newConversation() (ours *conversation, theirs *os.File, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	file, theirs := os.NewFile(uintptr(pair[0]), "helper"), os.NewFile(uintptr(pair[1]), "bundle")
	defer func() { _ = file.Close() }() // The connection is a copy.
	var conn net.Conn
	if err = unix.SetsockoptInt(pair[0], unix.SOL_SOCKET, unix.SO_PASSCRED, 1); err == nil {
		conn, err = net.FileConn(file)
	}
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return &conversation{conn: conn.(*net.UnixConn), encoder: gob.NewEncoder(conn), decoder: gob.NewDecoder(conn)}, theirs, nil
}

// begin sends the plan, and returns the command's process id, which the kernel translates on the way.
func (c *conversation) begin(p plan) (pid int, err error) {
	_ = c.conn.SetDeadline(time.Now().Add(setUpTimeout)) // It fails only on a closed connection.
	defer func() { _ = c.conn.SetDeadline(time.Time{}) }()
	attached := make([]byte, unix.CmsgSpace(unix.SizeofUcred))
	var size int
	if err = c.encoder.Encode(p); err == nil {
		_, size, _, _, err = c.conn.ReadMsgUnix(make([]byte, 1), attached)
	}
	messages, _ := unix.ParseSocketControlMessage(attached[:max(size, 0)])
	if err != nil || len(messages) != 1 {
		return 0, fmt.Errorf("the sandbox's helper did not answer: %w", cmp.Or(err, io.EOF))
	}
	sender, err := unix.ParseUnixCredentials(&messages[0])
	if err != nil {
		return 0, err
	}
	// A helper that has become the command hangs up.
	if err = c.decoder.Decode(&c.first); err != nil && !errors.Is(err, io.EOF) {
		return 0, fmt.Errorf("the sandbox's helper did not answer: %w", err)
	}
	return int(sender.Pid), c.first.err()
}
