package sandbox

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	helperFlag     = "--sandbox-helper"
	helperVariable = "GOMAXPROCS=1"
)

// InitIfAsked does not return if this process was started to set up a sandbox.
func InitIfAsked(args []string) {
	if len(args) != 2 || args[1] != helperFlag {
		return
	}
	runtime.LockOSThread() // Capabilities and Landlock's rules belong to a thread.
	h, err := newHelper()
	switch {
	case err != nil:
		fmt.Fprintf(os.Stderr, "fission-bundle: %s is for the bundle's own use: %v\n", helperFlag, err)
	case h.helperStays():
		err = h.supervise()
	default:
		err = h.becomeCommand()
	}
	if err != nil {
		syscall.Exit(1)
	}
	syscall.Exit(0) // With the race detector, os.Exit would linger.
}

// helper is the process that confines a command.
type helper struct {
	plan
	socket  *os.File
	decoder *gob.Decoder

	mu      sync.Mutex
	encoder *gob.Encoder
}

// newHelper takes the conversation from standard input, and leaves the command /dev/null there.
func newHelper() (*helper, error) {
	if _, err := unix.Getsockname(0); err != nil {
		return nil, fmt.Errorf("standard input: %w", err)
	}
	fd, err := unix.FcntlInt(0, unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	null, err := unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	socket := os.NewFile(uintptr(fd), "bundle")
	h := &helper{socket: socket, decoder: gob.NewDecoder(socket), encoder: gob.NewEncoder(socket)}
	if err := errors.Join(unix.Dup3(null, 0, 0), unix.Close(null), takeFiles(fd)); err != nil {
		return nil, err
	}
	return h, h.decoder.Decode(&h.plan)
}

// takeFiles gives the descriptors that the bundle sends the numbers from 1 up, and the lifeline the next.
func takeFiles(socket int) error {
	fds, err := receiveFiles(socket)
	if err != nil {
		return err
	} else if len(fds)+1 >= lifelineSlot {
		return errors.New("too many descriptors")
	}
	fds = append(fds, lifelineSlot)
	for i, fd := range fds {
		err = errors.Join(err, unix.Dup3(fd, 1+i, 0), unix.Close(fd))
	}
	for unused := len(fds) + 1; unused < lifelineSlot; unused++ {
		err = errors.Join(err, unix.Close(unused))
	}
	// Whoever started the bundle may have left it descriptors. An old container engine refuses this call.
	_ = unix.CloseRange(lifelineSlot, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)
	return err
}

// introduce tells the bundle which process is the command.
func (h *helper) introduce(pid int) error {
	who := unix.Ucred{Pid: int32(pid), Uid: uint32(os.Getuid()), Gid: uint32(os.Getgid())}
	return unix.Sendmsg(int(h.socket.Fd()), []byte{0}, unix.UnixCredentials(&who), nil, 0)
}

// tell returns the failure that it reports, or else its own.
func (h *helper) tell(r report, failure error) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if failure != nil {
		r.Error = failure.Error()
	}
	return errors.Join(failure, h.encoder.Encode(r))
}

// becomeCommand returns only from a probe, or with an error.
func (h *helper) becomeCommand() error {
	err := h.introduce(os.Getpid())
	if err == nil {
		err = restrictTo(h.View)
	}
	if err == nil {
		err = os.Chdir(h.WorkDir)
	}
	if err == nil && len(h.Command) > 0 {
		err = &fs.PathError{Op: "exec", Path: h.Command[0], Err: syscall.Exec(h.Command[0], h.Command, h.Variables)}
	}
	return h.tell(report{}, err)
}

// supervise is the life of a helper that stays. If it is process 1, its end kills all others in the namespace.
func (h *helper) supervise() error {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, unix.SIGTERM, killRequest, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT) // A command may signal its whole group.
	var first report
	var pid int
	var err error
	await := func() (syscall.WaitStatus, error) { return awaitChild(pid) }
	if h.Level == namespaced && h.Kind != parentCommand {
		first.SharedProc, err = h.becomeInit()
	}
	switch {
	case err != nil:
	case h.Kind == parentCommand:
		pid, err = h.startParent()
	case h.Kind == forkedCommand:
		pid, await, err = h.receiveFork()
	default:
		pid, err = h.startCommand(func() error { return dropPrivileges(0) })
	}
	vouched := max(pid, 1)
	if os.Getpid() != 1 {
		first.PID, vouched = pid, os.Getpid()
	}
	if err := h.tell(first, errors.Join(err, h.introduce(vouched))); err != nil || pid == 0 {
		return err
	}
	go h.serveShares()
	go func() {
		for received := range signals {
			switch received { // Either fails only if it has ended.
			case unix.SIGTERM:
				_ = unix.Kill(pid, unix.SIGTERM)
			case killRequest:
				_ = unix.Kill(pid, unix.SIGKILL)
			}
		}
	}()
	status, err := await()
	if err != nil {
		return err
	}
	return h.tell(report{Ended: true, Status: status}, nil)
}

func (h *helper) becomeInit() (sharedProc bool, err error) {
	if sharedProc, err = enterRoot(h.plan); err != nil {
		return false, err
	}
	// The command must not reach the machine's files through /proc/1/cwd.
	return sharedProc, os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
}

// awaitChild also collects the orphans that end meanwhile.
func awaitChild(pid int) (status syscall.WaitStatus, err error) {
	for {
		if ended, err := syscall.Wait4(-1, &status, 0, nil); ended == pid || err != nil && !errors.Is(err, unix.EINTR) {
			return status, err
		}
	}
}

// startCommand starts it from a thread that it first confines. The others keep their privileges.
func (h *helper) startCommand(confine func() error) (pid int, err error) {
	var files []uintptr
	for _, fd := range h.inherited() {
		files = append(files, uintptr(fd))
	}
	started := make(chan struct{})
	go func() {
		defer close(started)
		runtime.LockOSThread() // It ends with this goroutine.
		if err = confine(); err != nil || len(h.Command) == 0 {
			return
		}
		if pid, err = syscall.ForkExec(h.Command[0], h.Command, &syscall.ProcAttr{Dir: h.WorkDir, Env: h.Variables, Files: files}); err != nil {
			err = fmt.Errorf("exec %s in %s: %w", h.Command[0], h.WorkDir, err)
		}
	}()
	<-started
	closeAll(h.inherited()[3:]) // Or a listener that the command has closed would still take connections.
	return pid, err
}

// inherited lists the descriptors that become the command's, from 0 up.
func (h *helper) inherited() []int {
	fds := make([]int, 3+h.Files)
	for fd := range fds {
		fds[fd] = fd
	}
	if h.Kind != startedCommand {
		fds[h.link()]++
	}
	return fds
}

// link is the descriptor of a parent's helper to the bundle, or of a fork's helper to the parent.
func (h *helper) link() int { return 2 + h.Files }

func closeAll(fds []int) {
	for _, fd := range fds {
		_ = unix.Close(fd)
	}
}

// serveShares ends the sandbox when the bundle has gone.
func (h *helper) serveShares() {
	for {
		var request share
		if h.decoder.Decode(&request) != nil {
			syscall.Exit(1)
		}
		_ = h.tell(report{}, request.mount(h.Private)) // If the bundle has gone, the next read says so.
	}
}
