package sqlite

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"reflect"
	"strconv"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/types"
)

// Create implements [store.Backend].
func (s *Store) Create(ctx context.Context, kind kinds.Kind, object types.Object) (types.Object, error) {
	created, err := store.Normalize(kind, object)
	if kind.Native() {
		created, err = store.Admit(kind, object, nil)
	}
	if err != nil {
		return nil, err
	}
	return s.write(ctx, kind, object.GetNamespace(), object.GetName(), func(old row, version int64) (row, error) {
		if old.object != nil {
			return row{}, store.AlreadyExists(kind, object.GetNamespace(), object.GetName())
		}
		// Version 7 sorts by time, which tells the older of two objects made within a second.
		uid, err := uuid.NewV7()
		created.SetUID(k8stypes.UID(uid.String()))
		created.SetCreationTimestamp(metav1.Now())
		if !kind.Native() {
			created.SetGeneration(1)
			part(created, "Status").SetZero()
			kinds.InitializeStatus(created)
		}
		return row{created, version}, err
	})
}

// Update implements [store.Backend].
func (s *Store) Update(ctx context.Context, kind kinds.Kind, object types.Object) (types.Object, error) {
	updated, err := store.Normalize(kind, object)
	if err != nil {
		return nil, err
	}
	return s.replace(ctx, kind, object, func(old row, version int64) (row, error) {
		// Roles write statuses at any time. Those writes cannot be lost here, so they are no conflict.
		if err := requireFresh(kind, object, old.object, old.edited); err != nil {
			return row{}, err
		}
		if kind.Native() {
			if updated, err = store.Admit(kind, updated, old.object); err != nil {
				return row{}, err
			}
		}
		updated.SetUID(old.object.GetUID())
		updated.SetCreationTimestamp(old.object.GetCreationTimestamp())
		updated.SetResourceVersion(old.object.GetResourceVersion())
		if kind.Native() {
			return row{updated, version}, nil
		}
		updated.SetGeneration(old.object.GetGeneration())
		if !sameJSON(part(updated, "Spec").Interface(), part(old.object, "Spec").Interface()) {
			updated.SetGeneration(old.object.GetGeneration() + 1)
		}
		part(updated, "Status").Set(part(old.object, "Status"))
		return row{updated, version}, nil
	})
}

// UpdateStatus implements [store.Backend].
func (s *Store) UpdateStatus(ctx context.Context, kind kinds.Kind, object types.Object) (types.Object, error) {
	object, err := store.Normalize(kind, object)
	if err != nil {
		return nil, err
	}
	return s.replace(ctx, kind, object, func(old row, _ int64) (row, error) {
		updated := old.object.DeepCopyObject().(types.Object)
		part(updated, "Status").Set(part(object, "Status"))
		return row{updated, old.edited}, requireFresh(kind, object, old.object, versionOf(old.object))
	})
}

// Delete implements [store.Backend].
func (s *Store) Delete(ctx context.Context, kind kinds.Kind, namespace, name string, only metav1.Preconditions) error {
	expected := &metav1.ObjectMeta{Namespace: namespace, Name: name}
	if only.UID != nil {
		expected.UID = *only.UID
	}
	if only.ResourceVersion != nil {
		expected.ResourceVersion = *only.ResourceVersion
	}
	_, err := s.replace(ctx, kind, expected, func(old row, _ int64) (row, error) {
		return row{}, requireFresh(kind, expected, old.object, versionOf(old.object))
	})
	return err
}

// An edit returns what is to be stored in place of old by the write of that version. A row with no
// object deletes.
type edit func(old row, version int64) (row, error)

// replace is write for an object that must exist.
func (s *Store) replace(ctx context.Context, kind kinds.Kind, target metav1.Object, apply edit) (types.Object, error) {
	return s.write(ctx, kind, target.GetNamespace(), target.GetName(), func(old row, version int64) (row, error) {
		if old.object == nil {
			return row{}, store.NotFound(kind, target.GetNamespace(), target.GetName())
		}
		return apply(old, version)
	})
}

// write applies one edit, and returns the object as stored. An edit that alters nothing writes nothing.
func (s *Store) write(ctx context.Context, kind kinds.Kind, namespace, name string, apply edit) (types.Object, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	// A commit that a cancellation interrupted could be on disk and missing from the history.
	ctx = context.WithoutCancel(ctx)

	var written change
	var unchanged types.Object
	err := s.transact(ctx, func(tx *sql.Tx) error {
		old, err := readRow(ctx, tx.StmtContext(ctx, s.statements.read), kind, namespace, name)
		if err != nil {
			return err
		}
		written.version = s.history.latestVersion() + 1
		next, err := apply(old, written.version)
		if err != nil {
			return err
		}
		if old.object != nil && sameJSON(old.object, next.object) {
			unchanged = old.object
			return nil
		}
		written.before, written.after = identify(old.object), identify(next.object)
		reported := next.object
		if reported == nil {
			reported = old.object
		}
		reported.SetResourceVersion(strconv.FormatInt(written.version, 10))
		if written.json, err = json.Marshal(reported); err != nil {
			return err
		}
		return s.statements.persist(ctx, tx, key{kind, namespace, name}, next, written)
	})
	if err != nil || unchanged != nil {
		return unchanged, s.explain(err)
	}
	s.history.add(kind, written)
	return decode(kind, written.json)
}

// requireFresh refuses a write based on another object of the same name, or on a version before oldest.
func requireFresh(kind kinds.Kind, basis, stored metav1.Object, oldest int64) error {
	sameObject := basis.GetUID() == "" || basis.GetUID() == stored.GetUID()
	fresh := basis.GetResourceVersion() == "" || oldest <= versionOf(basis) && versionOf(basis) <= versionOf(stored)
	if sameObject && fresh {
		return nil
	}
	return store.Changed(kind, stored)
}

// versionOf is 0, which no write has, for a version that this store did not give out.
func versionOf(object metav1.Object) int64 {
	version, _ := strconv.ParseInt(object.GetResourceVersion(), 10, 64)
	return version
}

func part(object types.Object, name string) reflect.Value {
	return reflect.ValueOf(object).Elem().FieldByName(name)
}

// sameJSON ignores what storing would lose, such as the difference between nil and empty.
func sameJSON(a, b any) bool {
	first, err1 := json.Marshal(a)
	second, err2 := json.Marshal(b)
	return err1 == nil && err2 == nil && bytes.Equal(first, second)
}
