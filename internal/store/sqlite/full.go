package sqlite

import (
	"errors"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/store"
)

// diskFull allows for SQLite calling some of what that causes an error of input or output.
func diskFull(err error, path string) bool {
	failure, ofSQLite := errors.AsType[*driver.Error](err)
	return datadir.Full(err) || ofSQLite && failure.Code()&0xff == codes.SQLITE_IOERR && datadir.LacksRoom(path)
}

// explain gives a write that found the disk full its remedy.
func (s *Store) explain(err error) error {
	if !diskFull(err, s.path) {
		return err
	}
	return store.Errorf(http.StatusInsufficientStorage, metav1.StatusReasonInternalError,
		"the change was not stored, since the disk of %s is full; make room there, and try again", s.path)
}
