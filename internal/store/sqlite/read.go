package sqlite

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/store"
	"example.com/fission-bundle/types"
)

// row is a stored object.
type row struct {
	object types.Object
	// edited is the version of the latest write other than of the status.
	edited int64
}

// Get implements [store.Backend].
func (s *Store) Get(ctx context.Context, kind kinds.Kind, namespace, name string) (types.Object, error) {
	found, err := readRow(ctx, s.statements.read, kind, namespace, name)
	if err == nil && found.object == nil {
		err = store.NotFound(kind, namespace, name)
	}
	return found.object, err
}

// readRow returns a row with no object if there is none of that name.
func readRow(ctx context.Context, read *sql.Stmt, kind kinds.Kind, namespace, name string) (found row, err error) {
	var data []byte
	err = read.QueryRowContext(ctx, kind.Name, namespace, name).Scan(&found.edited, &data)
	if errors.Is(err, sql.ErrNoRows) {
		return row{}, nil
	} else if err != nil {
		return row{}, err
	}
	found.object, err = decode(kind, data)
	return found, err
}

// List implements [store.Backend].
func (s *Store) List(ctx context.Context, kind kinds.Kind, namespace string, options metav1.ListOptions) ([]types.Object, string, error) {
	wanted := filter{namespace: namespace}
	var err error
	if wanted.labels, wanted.fields, err = store.ListSelectors(kind, options); err != nil {
		return nil, "", err
	}
	objects, version, err := s.list(ctx, kind, wanted)
	return objects, strconv.FormatInt(version, 10), err
}

func (s *Store) list(ctx context.Context, kind kinds.Kind, wanted filter) (objects []types.Object, version int64, err error) {
	err = s.transact(ctx, func(tx *sql.Tx) error {
		if err := tx.QueryRowContext(ctx, "SELECT version FROM counter").Scan(&version); err != nil {
			return err
		}
		query, args := wanted.candidates(kind)
		rows, err := tx.QueryContext(ctx, query, args...)
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }() // rows.Err reports what matters.
		for rows.Next() {
			var data sql.RawBytes
			if err := rows.Scan(&data); err != nil {
				return err
			}
			object, err := decode(kind, data)
			if err != nil {
				return err
			}
			if wanted.selects(object) {
				objects = append(objects, object)
			}
		}
		return rows.Err()
	})
	return objects, version, err
}

func decode(kind kinds.Kind, data []byte) (types.Object, error) {
	object := kind.New()
	if err := json.Unmarshal(data, object); err != nil {
		return nil, fmt.Errorf("a stored %s is damaged: %w", kind.Noun, err)
	}
	return object, nil
}
