package datadir

import (
	"errors"
	"syscall"
)

// sqliteFull is SQLite's code for a disk with no room. Naming it here keeps the driver out of the CLI.
const sqliteFull = 13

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
