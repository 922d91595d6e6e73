package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
)

// choose sets the best level that works, and returns why that is not the best there is, with the remedy.
func (s *Sandbox) choose(ctx context.Context, config Config) error {
	if s.executable == "" {
		return errors.New("the sandbox is part of the fission-bundle program, whose path was not given; set Executable in the bundle's Config")
	}
	s.machine = survey(config)
	refusal := s.probe(ctx, namespaced)
	if refusal == nil {
		return nil
	}
	shortfall := fmt.Errorf("this machine refuses user namespaces (%s)", causeOf(refusal))
	if err := s.probe(ctx, landlocked); err != nil {
		s.level, shortfall = plain, fmt.Errorf("%w and Landlock (%w)", shortfall, err)
	}
	return fmt.Errorf("%w; %s", shortfall, remedyFor(refusal, readSetting))
}

// probe sets up a real sandbox, since a machine may let a namespace be made and then deny its mounts.
func (s *Sandbox) probe(ctx context.Context, l level) (err error) {
	var spec Spec
	if s.level = l; l == namespaced {
		if spec.Private, err = os.MkdirTemp("", "fission-sandbox-"); err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(spec.Private) }() // It holds one empty directory.
	}
	p, err := s.Start(spec)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, p.Kill)()
	if err = p.Wait(); err == nil && l == namespaced {
		s.description = "namespaces: functions see their own files and processes, and the system's files read-only"
		if p.helper.first.SharedProc {
			s.description = "namespaces: functions see their own files, and the system's read-only; " +
				"they can list other processes, because /proc is partly covered here (in Docker, add --security-opt systempaths=unconfined)"
		}
	}
	return err
}

// causeOf words the kernel's refusals, which package exec blames on the program, or on the disk.
func causeOf(refusal error) string {
	switch {
	case errors.Is(refusal, syscall.ENOSPC):
		return "no more may be made"
	case errors.Is(refusal, syscall.EPERM):
		return syscall.EPERM.Error()
	}
	return refusal.Error()
}

func readSetting(path string) (value string, exists bool) {
	text, err := os.ReadFile(path)
	return strings.TrimSpace(string(text)), err == nil
}

func remedyFor(refusal error, read func(path string) (value string, exists bool)) string {
	is := func(setting, want string) bool {
		value, _ := read("/proc/sys/" + setting)
		return value == want
	}
	_, docker := read("/.dockerenv")
	_, podman := read("/run/.containerenv")
	switch {
	case errors.Is(refusal, syscall.ENOSPC):
		return "raise the limit with: sysctl user.max_user_namespaces=15000"
	case strings.Contains(refusal.Error(), syscall.ENOSYS.Error()):
		return "use Linux 5.12 or later"
	case docker || podman:
		return "start the container with --security-opt seccomp=unconfined --security-opt apparmor=unconfined"
	case is("kernel/apparmor_restrict_unprivileged_userns", "1"):
		return "install the AppArmor profile packaging/fission-bundle.apparmor, as \"Ubuntu 24.04\" in docs/install.md says, " +
			"or run: sysctl kernel.apparmor_restrict_unprivileged_userns=0"
	case is("kernel/unprivileged_userns_clone", "0"):
		return "allow them with: sysctl kernel.unprivileged_userns_clone=1"
	}
	return "allow fission-bundle to create user, mount and PID namespaces, and to mount in them"
}
