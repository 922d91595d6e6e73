package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// mount gives a directory a private writable layer. A file, or a directory where overlays fail, is read-only.
func (s share) mount(private string) error {
	info, err := os.Stat(outside(s.Original))
	if err == nil {
		err = makeMountPoint(s.At, info.IsDir())
	}
	if err != nil || info.IsDir() && s.overlay(outside(private)) == nil {
		return err
	}
	return bind(s.Original, s.At, false)
}

func (s share) overlay(private string) error {
	dir, err := os.MkdirTemp(private, "overlay-")
	if err != nil {
		return err
	}
	upper, work := filepath.Join(dir, "upper"), filepath.Join(dir, "work")
	if err := cmp.Or(os.Mkdir(upper, 0o755), os.Mkdir(work, 0o700)); err != nil {
		return err
	}
	// Without volatile, the end of each instance would sync the whole file system.
	options := "userxattr,volatile"
	for name, path := range map[string]string{"lowerdir": outside(s.Original), "upperdir": upper, "workdir": work} {
		fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0) // Its name may have commas and colons.
		if err != nil {
			return err
		}
		defer func() { _ = unix.Close(fd) }()
		options += fmt.Sprintf(",%s=/proc/self/fd/%d", name, fd)
	}
	err = mount("overlay", s.At, "overlay", unix.MS_NOSUID|unix.MS_NODEV, options)
	for _, made := range []string{"work", "work/incompat", "work/incompat/volatile"} {
		_ = os.Chmod(filepath.Join(work, made), 0o700) // The kernel gives them no rights, and their owner has to remove them.
	}
	return err
}
