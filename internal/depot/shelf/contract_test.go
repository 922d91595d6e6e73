package shelf_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/depot/shelf"
	"example.com/fission-bundle/internal/depot/shelf/s3test"
	"example.com/fission-bundle/internal/testkit"
)

func TestDirectory(t *testing.T) {
	root := t.TempDir()
	open := func(name string) shelf.Shelf {
		s, err := shelf.Directory(filepath.Join(root, name))
		testkit.Must(t, err)
		return s
	}
	contract(t, open)

	gone := open("gone")
	testkit.Must(t, os.RemoveAll(filepath.Join(root, "gone")))
	wantBroken(t, gone)
}

func TestS3(t *testing.T) {
	config := s3test.Start(t)
	open := func(change func(*shelf.S3Config)) shelf.Shelf {
		changed := config
		change(&changed)
		s, err := shelf.S3(changed)
		testkit.Must(t, err)
		return s
	}
	contract(t, func(name string) shelf.Shelf { return open(func(c *shelf.S3Config) { c.Prefix = name }) })

	shelf.WantANewerBucketRefused(t, open(func(c *shelf.S3Config) { c.Prefix = "newer" }))
	wantBroken(t, open(func(c *shelf.S3Config) { c.SecretKey = "wrong" }))
	wantBroken(t, open(func(c *shelf.S3Config) { c.Bucket = "absent" }))
}

func TestAnEndpointIsOnlyAHost(t *testing.T) {
	for _, endpoint := range []string{"", "s3.example", "http://", "ftp://s3.example", "https://s3.example/bucket", "https://key:secret@s3.example"} {
		if _, err := shelf.S3(shelf.S3Config{Endpoint: endpoint, Bucket: "archives"}); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q gives: %v", endpoint, err)
		}
	}
}

// contract is what holds of every shelf. Shelves that are opened by one name are the same one.
func contract(t *testing.T, open func(name string) shelf.Shelf) {
	ctx := t.Context()
	t.Run("what is put is there for the next process, and on no other shelf", func(t *testing.T) {
		ids := []string{put(t, open("a"), []byte("one")), put(t, open("a"), []byte("three"))}
		put(t, open("a"), []byte("one"))
		s := open("a")
		testkit.Must(t, s.Check(ctx))
		content, size, err := s.Open(ctx, ids[1])
		testkit.Must(t, err)
		data, err := io.ReadAll(content)
		testkit.Must(t, errors.Join(err, content.Close()))
		testkit.Same(t, "the content", fmt.Sprint(string(data), size), "three5")
		entry, err := s.Stat(ctx, ids[0])
		if err != nil || entry.ID != ids[0] || entry.Size != 3 || entry.Stored.IsZero() {
			t.Errorf("Stat gives %v, %v", entry, err)
		}
		slices.Sort(ids)
		testkit.Same(t, "the list", list(t, s), ids)
		testkit.Same(t, "another shelf's list", list(t, open("ab")), nil)
	})

	t.Run("what is removed does not exist", func(t *testing.T) {
		s := open("b")
		id, kept := put(t, s, []byte("doomed")), put(t, s, []byte("kept"))
		testkit.Must(t, errors.Join(s.Remove(ctx, id), s.Remove(ctx, id)))
		_, statErr := s.Stat(ctx, id)
		if _, _, err := s.Open(ctx, id); !errors.Is(err, fs.ErrNotExist) || !errors.Is(statErr, fs.ErrNotExist) {
			t.Errorf("Open gives %v, and Stat %v", err, statErr)
		}
		testkit.Same(t, "the list", list(t, s), []string{kept})
	})

	t.Run("a stray file is no archive", func(t *testing.T) {
		s := open("c")
		testkit.Must(t, s.Put(ctx, "lost+found", spool(t, []byte("x"))))
		testkit.Same(t, "the list", list(t, s), nil)
	})

	t.Run("a large archive is never in memory", func(t *testing.T) {
		s, data := open("d"), bytes.Repeat([]byte("0123456789abcdef"), 40<<16) // More than two of minio-go's parts.
		id, file := fmt.Sprintf("%x", sha256.Sum256(data)), spool(t, data)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		testkit.Must(t, s.Put(ctx, id, file))
		content, _, err := s.Open(ctx, id)
		testkit.Must(t, err)
		sum := sha256.New()
		_, err = io.Copy(sum, content)
		testkit.Must(t, errors.Join(err, content.Close()))
		runtime.ReadMemStats(&after)
		testkit.Same(t, "the checksum", fmt.Sprintf("%x", sum.Sum(nil)), id)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 8<<20 {
			t.Errorf("40 MiB went through with %d bytes allocated", allocated)
		}
	})
}

// wantBroken checks that a shelf which cannot be reached does not pass for an empty one.
func wantBroken(t *testing.T, s shelf.Shelf) {
	t.Helper()
	_, listErr := s.List(t.Context())
	_, statErr := s.Stat(t.Context(), strings.Repeat("0", 64))
	if err := s.Check(t.Context()); err == nil || listErr == nil || statErr == nil || errors.Is(statErr, fs.ErrNotExist) {
		t.Errorf("%s: Check gives %v, List %v, and Stat %v", s, err, listErr, statErr)
	}
}

func spool(t *testing.T, data []byte) *os.File {
	file, err := os.CreateTemp(t.TempDir(), "")
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, file.Close()) })
	_, err = file.Write(data)
	testkit.Must(t, err)
	return file
}

func put(t *testing.T, s shelf.Shelf, data []byte) string {
	id := fmt.Sprintf("%x", sha256.Sum256(data))
	testkit.Must(t, s.Put(t.Context(), id, spool(t, data)))
	return id
}

func list(t *testing.T, s shelf.Shelf) (ids []string) {
	entries, err := s.List(t.Context())
	testkit.Must(t, err)
	for _, entry := range entries {
		ids = append(ids, entry.ID)
	}
	return ids
}
