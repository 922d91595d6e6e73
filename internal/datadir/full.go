package datadir

import (
	"errors"
	"syscall"
)

const (
	// sqliteFull is SQLite's code for a disk with no room. Naming it here keeps the driver out of the CLI.
	sqliteFull = 13
	// leastRoom is where a disk counts as full: some file systems refuse writes before their last block.
	leastRoom = 256 << 10
)

// Full reports whether an error came of a disk, or a quota, that has no room.
func Full(err error) bool {
	if coded, ok := errors.AsType[interface {
		error
		Code() int
	}](err); ok && coded.Code()&0xff == sqliteFull {
		return true
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// LacksRoom reports whether the disk that has a path is full. It explains failures that name no cause.
func LacksRoom(path string) bool {
	var disk syscall.Statfs_t
	return syscall.Statfs(path, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < leastRoom
}
