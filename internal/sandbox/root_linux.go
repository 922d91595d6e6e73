package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// outside is how the helper names a path of the machine. Its root is the sandbox's, but its working
// directory stays the machine's root.
func outside(path string) string { return "." + path }

func rootOf(p plan) string { return filepath.Join(p.Private, "root") }

// enterRoot builds the root that a plan describes, and makes it this process's. The kernel lets nothing
// in a changed root create a user namespace, so the command cannot get the capabilities to leave it.
func enterRoot(p plan) (sharedProc bool, err error) {
	root := rootOf(p)
	if err := inTurn(
		func() error { return mount("", "/", "", unix.MS_SLAVE|unix.MS_REC, "") },
		func() error { return mountEmpty(root, "mode=755") },
		// Or a mount that holds the private directory would bring a copy of all the others.
		func() error { return mount("", root, "", unix.MS_UNBINDABLE, "") },
		func() error { return os.Chdir("/") },
		func() error { return os.NewSyscallError("chroot", unix.Chroot(root)) },
		func() error { return mountDevices(p.MemoryLimit) },
	); err != nil {
		return false, err
	}
	if sharedProc = mountProc() != nil; sharedProc {
		// The kernel still refuses the memory, variables and files of processes outside the user namespace.
		if err := bind("/proc", "/proc", false); err != nil {
			return false, err
		}
	}
	return sharedProc, mountView(p.View)
}

func inTurn(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func mountView(v view) error {
	empty := []string{"/"} // These are sealed last, since mounts and links may need a place in them.
	for _, l := range v.Layers {
		var err error
		if !l.hides() {
			err = bind(l.From, l.At, l.Writable)
		} else if info, missing := os.Stat(l.At); missing != nil {
			continue
		} else if info.IsDir() {
			empty, err = append(empty, l.At), mountEmpty(l.At, "mode=755")
		} else { // A device that may not be opened.
			err = cmp.Or(bind(os.DevNull, l.At, false), restrictMount(l.At, 0, unix.MOUNT_ATTR_NODEV))
		}
		if err != nil {
			return err
		}
	}
	for _, l := range v.Links {
		if _, err := os.Lstat(l.Path); err != nil {
			if err := cmp.Or(os.MkdirAll(filepath.Dir(l.Path), 0o755), os.Symlink(l.Target, l.Path)); err != nil {
				return err
			}
		}
	}
	for _, dir := range empty {
		covered := false
		for _, l := range v.Layers {
			covered = covered || l.At == dir && !l.hides()
		}
		if !covered {
			if err := restrictMount(dir, 0, unix.MOUNT_ATTR_RDONLY); err != nil {
				return err
			}
		}
	}
	return nil
}

func mountDevices(memoryLimit int64) error {
	for _, name := range []string{"null", "zero", "full", "random", "urandom"} {
		if err := bind("/dev/"+name, "/dev/"+name, false); err != nil {
			return err
		}
	}
	for name, target := range map[string]string{
		"fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2", "ptmx": "pts/ptmx",
	} {
		if err := os.Symlink(target, "/dev/"+name); err != nil {
			return err
		}
	}
	if os.Mkdir("/dev/pts", 0o755) == nil {
		_ = mount("devpts", "/dev/pts", "devpts", unix.MS_NOSUID|unix.MS_NOEXEC, "ptmxmode=0666") // Few programs miss it.
	}
	options := "mode=1777"
	if memoryLimit > 0 {
		options += fmt.Sprint(",size=", memoryLimit)
	}
	return mountEmpty("/dev/shm", options)
}

// mountProc mounts it read-only, since root needs no capability to write to much of /proc/sys. The
// kernel refuses if part of the machine's /proc is covered, or if the rule for access times differs.
func mountProc() error {
	var existing unix.Statfs_t
	if err := cmp.Or(unix.Statfs(outside("/proc"), &existing), os.Mkdir("/proc", 0o755)); err != nil {
		return err
	}
	times := uintptr(existing.Flags & (unix.ST_NOATIME | unix.ST_NODIRATIME)) // These have the values of the MS_ flags.
	if existing.Flags&(unix.ST_NOATIME|unix.ST_RELATIME) == 0 {
		times |= unix.MS_STRICTATIME
	}
	return mount("proc", "/proc", "proc", unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC|times, "")
}

func mountEmpty(at, options string) error {
	if err := os.MkdirAll(at, 0o755); err != nil {
		return err
	}
	return mount("tmpfs", at, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, options)
}

// bind shows a file or directory of the machine, with the mounts below it.
func bind(from, at string, writable bool) error {
	info, err := os.Stat(outside(from))
	if err != nil {
		return err
	}
	if _, err = os.Lstat(at); errors.Is(err, fs.ErrNotExist) {
		err = cmp.Or(os.MkdirAll(filepath.Dir(at), 0o755), makeMountPoint(at, info.IsDir()))
	}
	if err == nil {
		err = mount(outside(from), at, "", unix.MS_BIND|unix.MS_REC, "")
	}
	if err != nil || writable {
		return err
	}
	return restrictMount(at, unix.AT_RECURSIVE, unix.MOUNT_ATTR_RDONLY)
}

func makeMountPoint(at string, directory bool) error {
	if directory {
		return os.Mkdir(at, 0o755)
	}
	return pathError("create", at, unix.Mknod(at, unix.S_IFREG|0o644, 0))
}

// restrictMount adds to a mount's flags. Unlike a remount, it need not repeat those that the kernel has locked.
func restrictMount(at string, flags uint, attributes uint64) error {
	return pathError("mount_setattr", at, unix.MountSetattr(unix.AT_FDCWD, at, flags, &unix.MountAttr{Attr_set: attributes}))
}

func mount(source, at, kind string, flags uintptr, options string) error {
	return pathError("mount", at, unix.Mount(source, at, kind, flags, options))
}

func pathError(op, path string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}
