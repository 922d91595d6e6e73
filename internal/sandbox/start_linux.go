package sandbox

import (
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// setUpTimeout is for a helper that hangs, as on a network file system that has gone.
	setUpTimeout  = 30 * time.Second
	allNamespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID
)

// startConfined returns when a helper has started the command, or become it.
func (s *Sandbox) startConfined(p *Process, spec Spec, output, errorOutput *os.File) error {
	helper, err := s.helperFor(slices.Concat([]*os.File{output, errorOutput}, spec.Files))
	if err != nil {
		return err
	}
	return p.begin(helper, s.planFor(spec))
}

// begin has a helper carry out a plan, or else ends it.
func (p *Process) begin(helper *idleHelper, plan plan) (err error) {
	if p.pid, err = helper.begin(plan); err != nil {
		helper.discard()
		return err
	}
	if p.child, p.cut = helper.process, helper.cut; plan.helperStays() {
		p.helper = helper.conversation
	} else {
		_ = helper.conn.Close()
	}
	return nil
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
		Files:       len(spec.Files) + 1,
		MemoryLimit: spec.MemoryLimit,
	}
}

// newNamespaces keeps the user's own ids, so that both sides can use what the other writes.
func newNamespaces(flags uintptr) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:  flags,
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
	conn, theirs, err := socketPair()
	if err != nil {
		return nil, nil, err
	}
	return &conversation{conn: conn, encoder: gob.NewEncoder(conn), decoder: gob.NewDecoder(conn)}, theirs, nil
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
	return cmp.Or(c.first.PID, int(sender.Pid)), c.first.err()
}
