package sqlite

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

// The contract test, in package client, covers what all backends share.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestReopeningKeepsDataAndVersion(t *testing.T) {
	path := filepath.Join(t.TempDir(), "odd ?#% name.db")
	s := mustOpen(t, path)
	kept := create(t, s, route("kept", "/kept"))
	create(t, s, route("gone", "/gone"))
	testkit.Must(t, routes(s).Delete(t.Context(), "gone", metav1.Preconditions{})) // No row is left with this version.
	before, err := routes(s).List(t.Context(), metav1.ListOptions{})
	testkit.Must(t, err)
	testkit.Must(t, s.Close())

	s = mustOpen(t, path)
	after, err := routes(s).List(t.Context(), metav1.ListOptions{})
	testkit.Must(t, err)
	testkit.Same(t, "list", after, client.List[*types.HTTPTrigger]{Items: []*types.HTTPTrigger{kept}, ResourceVersion: before.ResourceVersion})
	if _, err := routes(s).Create(t.Context(), route("rival", "/kept")); !apierrors.IsAlreadyExists(err) {
		t.Errorf("taking a held route: got error %v, want AlreadyExists", err)
	}
	testkit.Same(t, "the next write's version", versionOf(create(t, s, route("gone", "/gone"))), versionOf(kept)+3)
}

func TestFilesArePrivateAndCommitsSynced(t *testing.T) {
	dir := t.TempDir()
	s := mustOpen(t, filepath.Join(dir, "odd ?#% name.db"))
	create(t, s, route("hello", "/hello"))
	for _, suffix := range []string{"", "-wal", "-shm"} {
		info, err := os.Stat(filepath.Join(dir, "odd ?#% name.db"+suffix))
		testkit.Must(t, err)
		testkit.Same(t, "mode of "+info.Name(), info.Mode().Perm(), 0o600)
	}
	var level int
	testkit.Must(t, s.db.QueryRow("PRAGMA synchronous").Scan(&level))
	testkit.Same(t, "PRAGMA synchronous, where 2 is FULL", level, 2)
}

func TestUnusableFilesAreRefusedAndLeftAlone(t *testing.T) {
	text := filepath.Join(t.TempDir(), "notes.db")
	testkit.Must(t, os.WriteFile(text, bytes.Repeat([]byte("not SQLite\n"), 100), 0o600))
	newer, _ := database(t, fmt.Sprintf("PRAGMA user_version = %d", formatVersion+1))
	for path, want := range map[string]string{
		text:  "not a database",
		newer: fmt.Sprintf("it has format %d, and this fission-bundle knows formats up to %d; run a newer one", formatVersion+1, formatVersion),
	} {
		before, err := os.ReadFile(path)
		testkit.Must(t, err)
		if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got error %v, want one with %q and the file's path", err, want)
		}
		after, err := os.ReadFile(path)
		testkit.Must(t, err)
		testkit.Same(t, "the refused file", after, before)
	}
}

func TestFormat1OpensWhole(t *testing.T) {
	dump, err := os.ReadFile("testdata/format1.sql")
	testkit.Must(t, err)
	path, db := database(t, string(dump))
	var documents string
	testkit.Must(t, db.QueryRow("SELECT json_group_array(json(CAST(json AS TEXT)) ORDER BY kind, namespace, name) FROM objects").Scan(&documents))
	testkit.Must(t, db.Close())

	s := mustOpen(t, path)
	var objects []types.Object
	for _, kind := range []kinds.Kind{
		kinds.Of[*types.CanaryConfig](), kinds.Of[*types.Environment](), kinds.Of[*types.Function](), kinds.Of[*types.HTTPTrigger](),
		kinds.Of[*types.KubernetesWatchTrigger](), kinds.Of[*types.MessageQueueTrigger](), kinds.Of[*types.Package](), kinds.Of[*types.TimeTrigger](),
	} {
		found, version, err := s.List(t.Context(), kind, "", metav1.ListOptions{})
		testkit.Must(t, err)
		testkit.Same(t, "version", version, "14")
		objects = append(objects, found...)
	}
	read, err := json.Marshal(objects)
	testkit.Must(t, err)
	var got, want []any
	testkit.Must(t, json.Unmarshal(read, &got))
	testkit.Must(t, json.Unmarshal([]byte(documents), &want))
	testkit.Same(t, "number of objects", len(got), 9)
	testkit.Same(t, "objects", got, want)

	for _, object := range objects {
		testkit.Same(t, "faults of "+object.GetName(), object.(types.Resource).Validate(), nil)
		if held, isRoute := object.(*types.HTTPTrigger); isRoute {
			held.Namespace, held.Name = "default", "rival"
			if _, err := routes(s).Create(t.Context(), held); !apierrors.IsAlreadyExists(err) {
				t.Errorf("taking the route %+v: got error %v, want AlreadyExists", held.Spec, err)
			}
		}
	}
}

// database makes a file from SQL, without the store's help.
func database(t *testing.T, statements string) (string, *sql.DB) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "resources.db")
	db, err := sql.Open("sqlite", path)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, db.Close()) })
	_, err = db.Exec(statements)
	testkit.Must(t, err)
	return path, db
}

func mustOpen(t *testing.T, path string) *Store {
	t.Helper()
	s, err := Open(t.Context(), path)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, s.Close()) })
	return s
}

func routes(s *Store) client.Collection[*types.HTTPTrigger] { return client.Over(s).HTTPTriggers("") }

func route(name, path string) *types.HTTPTrigger {
	return &types.HTTPTrigger{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: types.HTTPTriggerSpec{RelativeURL: path, Method: "GET"}}
}

func create(t *testing.T, s *Store, route *types.HTTPTrigger) *types.HTTPTrigger {
	t.Helper()
	created, err := routes(s).Create(t.Context(), route)
	testkit.Must(t, err)
	return created
}
