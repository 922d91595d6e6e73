package sqlite

import (
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/sqlitefile"
	"example.com/fission-bundle/internal/store"
)

// explain gives a write that found the disk full its remedy.
func (s *Store) explain(err error) error {
	if !sqlitefile.Full(err, s.path) {
		return err
	}
	return store.Errorf(http.StatusInsufficientStorage, metav1.StatusReasonInternalError,
		"the change was not stored, since the disk of %s is full; make room there, and try again", s.path)
}
