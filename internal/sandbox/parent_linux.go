package sandbox

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"example.com/fission-bundle/internal/lifeline"
)

// Parent is a process whose forks take the place of commands that are slow to start. Each fork moves
// into a sandbox that a helper has built as for any command, and outlives the parent.
//
// A process can enter only the user namespaces below its own. So the parent's helper starts those of
// the forks, as children of this process.
type Parent struct {
	*Process
	sandbox *Sandbox
	// control leads to the parent, which forks once for each socket that it is sent.
	control *net.UnixConn

	// mu covers link, which leads to the parent's helper, and its replies.
	mu      sync.Mutex
	link    *net.UnixConn
	replies *gob.Decoder
}

// CanFork reports whether StartParent may work.
func (s *Sandbox) CanFork() bool { return s.executable != "" }

// StartParent starts a command that speaks the protocol of [order] on descriptor 3. Wait must be called.
//
// With an own root, the parent sees its mounts as its forks will. Landlock does not restrict it, since
// its forks could then be allowed nothing of their own. So it must run only the platform's code.
func (s *Sandbox) StartParent(spec Spec) (*Parent, error) {
	control, theirControl, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer func() { _ = theirControl.Close() }() // The process has its own copy.
	link, theirLink, err := socketPair()
	if err != nil {
		return nil, errors.Join(err, control.Close())
	}
	defer func() { _ = theirLink.Close() }()
	spec.Files = []*os.File{theirControl}
	process, err := s.start(spec, func(p *Process, output, errorOutput *os.File) error {
		helper, err := s.newHelper(unix.CLONE_NEWUSER)
		if err == nil {
			err = helper.equip([]*os.File{output, errorOutput, theirControl, theirLink})
		}
		if err != nil {
			return err
		}
		plan := s.planFor(spec)
		plan.Kind = parentCommand
		return p.begin(helper, plan)
	})
	if err != nil {
		return nil, errors.Join(err, control.Close(), link.Close())
	}
	return &Parent{Process: process, sandbox: s, control: control, link: link, replies: gob.NewDecoder(link)}, nil
}

// Wait is that of a Process.
func (p *Parent) Wait() error {
	defer func() { _, _ = p.control.Close(), p.link.Close() }()
	return p.Process.Wait()
}

// Fork is Start, with a fork of the parent in place of the command. Its variables are added to the parent's.
// The context bounds only the wait for a parent that is not yet ready.
func (p *Parent) Fork(ctx context.Context, spec Spec) (*Process, error) {
	return p.sandbox.start(spec, func(fork *Process, output, errorOutput *os.File) error {
		helpersEnd, forksEnd, err := filePair()
		if err != nil {
			return err
		}
		defer func() { _ = helpersEnd.Close() }() // The helper has its own copy.
		if err := errors.Join(sendFiles(p.control, forksEnd), forksEnd.Close()); err != nil {
			return fmt.Errorf("the parent did not answer: %w", err)
		}
		helper, err := p.newHelper()
		if err == nil {
			err = helper.equip(slices.Concat([]*os.File{output, errorOutput}, spec.Files, []*os.File{helpersEnd}))
		}
		if err != nil {
			return err
		}
		defer context.AfterFunc(ctx, func() { _ = helper.process.Kill() })()
		plan := p.sandbox.planFor(spec)
		plan.Kind = forkedCommand
		return fork.begin(helper, plan)
	})
}

func (p *Parent) newHelper() (*idleHelper, error) {
	conversation, theirs, err := newConversation()
	if err != nil {
		return nil, err
	}
	helper := &idleHelper{conversation: conversation}
	helper.cut, err = lifeline.Adopt(func(held *os.File) (int, error) {
		pid, err := p.askForHelper(theirs, held)
		if err == nil {
			helper.process, err = os.FindProcess(pid)
		}
		return pid, err
	})
	if _ = theirs.Close(); err != nil {
		if _ = conversation.conn.Close(); helper.process != nil { // It ends when it finds that closed.
			_, _ = helper.process.Wait()
		}
		return nil, err
	}
	return helper, nil
}

func (p *Parent) askForHelper(conversation, held *os.File) (pid int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var reply report
	if err = sendFiles(p.link, conversation, held); err == nil {
		err = p.replies.Decode(&reply)
	}
	if err != nil {
		_ = p.link.Close() // A late reply must not pass for the next one.
		return 0, fmt.Errorf("the parent's helper did not answer: %w", err)
	}
	return reply.PID, reply.err()
}
