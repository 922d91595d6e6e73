package sandbox

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// order tells a fork how to become a helper's command. The other side is fission_runtime/forking.py.
//
// For each socket that it is sent, a parent forks a keeper. The helper at the other end sends that one
// byte with descriptors, and an order as a line of JSON. The keeper enters the namespaces and forks
// again, which a PID namespace requires. That fork confines itself, and answers with a report of its PID or
// an error. The keeper waits for it, and reports its end.
type order struct {
	// Variables and WorkDir need not be UTF-8.
	Variables [][]byte
	WorkDir   []byte
	// Group is the process group to join, by its id in the sandbox.
	Group int

	// The rest count or point to the descriptors that came with the order, with 0 for none.

	// Files are the first so many, which become the fork's from 0 up.
	Files int
	// Tether is a pipe that closes when the helper ends. It holds a fork that has left the group.
	Tether     int
	Namespaces []int
	Root       int
	Ruleset    int

	// RestrictCall is the number of landlock_restrict_self, which the C library lacks.
	RestrictCall  int
	RestrictFlags uint32
	// Capabilities are those that a fork keeps, if it has a root or a ruleset.
	Capabilities uint32
}

// receiveFork returns once a fork has moved in. It is not this process's child, so its keeper tells of its end.
func (h *helper) receiveFork() (pid int, await func() (syscall.WaitStatus, error), err error) {
	signal.Ignore(unix.SIGCHLD) // The kernel then collects the orphans.
	link := os.NewFile(uintptr(h.link()), "link")
	if err := h.sendOrder(link); err != nil {
		return 0, nil, err
	}
	reports := json.NewDecoder(link)
	var first report
	switch err := reports.Decode(&first); {
	case err != nil:
		return 0, nil, fmt.Errorf("the parent did not answer: %w", err)
	case first.PID == 0:
		return 0, nil, fmt.Errorf("the fork failed: %w", cmp.Or(first.err(), errorOf(first.Status), os.ErrProcessDone))
	}
	return first.PID, func() (syscall.WaitStatus, error) {
		last := report{Status: syscall.WaitStatus(unix.SIGKILL)}
		_ = reports.Decode(&last) // If the keeper was killed, the helper's end now kills the fork.
		return last.Status, nil
	}, nil
}

func (h *helper) sendOrder(link *os.File) error {
	fds := h.inherited()
	defer func() { closeAll(fds[3:]) }() // Or a listener that the fork has closed would still take connections.
	attach := func(fd int) int {
		fds = append(fds, fd)
		return len(fds) - 1
	}
	o := order{WorkDir: []byte(h.WorkDir), Group: os.Getpid(), Files: len(fds)}
	for _, variable := range h.Variables {
		o.Variables = append(o.Variables, []byte(variable))
	}
	var tether [2]int
	if err := unix.Pipe(tether[:]); err != nil {
		return os.NewSyscallError("pipe", err)
	}
	o.Tether = attach(tether[0])
	switch h.Level {
	case namespaced:
		var opened []int
		for _, path := range []string{"/", "/proc/self/ns/user", "/proc/self/ns/mnt", "/proc/self/ns/pid"} {
			fd, err := unix.Open(path, unix.O_RDONLY, 0)
			if err != nil {
				return pathError("open", path, err)
			}
			opened = append(opened, attach(fd))
		}
		o.Root, o.Namespaces = opened[0], opened[1:]
	case landlocked:
		r, err := newRestriction(h.View)
		if err != nil {
			return err
		}
		o.Ruleset, o.RestrictCall, o.RestrictFlags, o.Capabilities = attach(r.ruleset), unix.SYS_LANDLOCK_RESTRICT_SELF, r.flags, r.kept
	case plain:
	}
	err := unix.Sendmsg(int(link.Fd()), []byte{0}, unix.UnixRights(fds...), nil, unix.MSG_NOSIGNAL)
	if err == nil {
		err = json.NewEncoder(link).Encode(o)
	}
	if err != nil {
		return fmt.Errorf("the parent did not answer: %w", err)
	}
	return nil
}
