package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"slices"

	"example.com/fission-bundle/internal/lifeline"
)

// lifelineSlot is where a new helper finds its lifeline. The descriptors below it only hold places for
// those that it is sent, so that the Go runtime takes none of their numbers.
const lifelineSlot = 10

// idleHelper has been started, and waits for a command's descriptors and a plan.
type idleHelper struct {
	*conversation
	process *os.Process
	cut     func()
}

// Prepare starts a helper ahead of need, unless one is waiting. Starting it is most of what a sandbox
// costs, and the next process is spared that. Release ends it.
func (s *Sandbox) Prepare() {
	if s.level == plain || s.spare.Load() != nil {
		return
	}
	// If it cannot be started, Start says why.
	if helper, err := s.newHelper(allNamespaces); err == nil && !s.spare.CompareAndSwap(nil, helper) {
		helper.discard()
	}
}

// Release ends the helper that Prepare has started, if that is still waiting.
func (s *Sandbox) Release() {
	if helper := s.spare.Swap(nil); helper != nil {
		helper.discard()
	}
}

// helperFor returns a helper that has been sent these descriptors: the spare one, if that is alive.
func (s *Sandbox) helperFor(files []*os.File) (*idleHelper, error) {
	if helper := s.spare.Swap(nil); helper != nil && helper.equip(files) == nil {
		return helper, nil
	}
	helper, err := s.newHelper(allNamespaces)
	if err != nil {
		return nil, err
	}
	return helper, helper.equip(files)
}

// newHelper heeds the namespaces only at that level.
func (s *Sandbox) newHelper(namespaces uintptr) (*idleHelper, error) {
	conversation, theirs, err := newConversation()
	if err != nil {
		return nil, err
	}
	defer func() { _ = theirs.Close() }() // The helper has its own copy.
	cmd := &exec.Cmd{
		Path: s.executable, Args: []string{s.executable, helperFlag}, Env: []string{helperVariable},
		Stdin: theirs, ExtraFiles: slices.Repeat([]*os.File{theirs}, lifelineSlot-3),
	}
	if s.OwnRoot() {
		cmd.SysProcAttr = newNamespaces(namespaces)
	}
	cut, err := lifeline.Start(cmd)
	if err != nil {
		_ = conversation.conn.Close()
		return nil, err
	}
	return &idleHelper{conversation, cmd.Process, cut}, nil
}

// equip sends a helper its descriptors from 1 up, all but the lifeline, or else ends it.
func (h *idleHelper) equip(files []*os.File) error {
	if err := sendFiles(h.conn, files...); err != nil {
		h.discard()
		return fmt.Errorf("the sandbox's helper did not answer: %w", err)
	}
	return nil
}

func (h *idleHelper) discard() {
	_ = h.process.Kill() // It may have ended already.
	_, _ = h.process.Wait()
	h.cut()
	_ = h.conn.Close()
}
