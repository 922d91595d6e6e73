package shelf

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"

	"example.com/fission-bundle/internal/testkit"
)

// WantANewerBucketRefused is for the contract's test, which has a server.
func WantANewerBucketRefused(t *testing.T, s Shelf) {
	b, ctx, kept := s.(bucket), t.Context(), strings.Repeat("a", 64)
	file, err := os.Create(filepath.Join(t.TempDir(), "empty"))
	testkit.Must(t, err)
	defer func() { _ = file.Close() }() // It was only read.
	testkit.Must(t, b.Put(ctx, kept, file))
	root := strings.TrimSuffix(b.folder, Folder+"/")
	_, err = b.client.PutObject(ctx, b.name, root+"fission-format-2", strings.NewReader("2"), 1, minio.PutObjectOptions{})
	testkit.Must(t, err)

	_, listErr := b.List(ctx)
	_, statErr := b.Stat(ctx, strings.Repeat("b", 64))
	for _, err := range []error{listErr, statErr, b.Check(ctx), b.Remove(ctx, kept), b.Put(ctx, strings.Repeat("b", 64), file)} {
		if err == nil || !strings.Contains(err.Error(), "they have format 2, and this fission-bundle knows only format 1") {
			t.Errorf("got %v", err)
		}
	}
	keys := map[string]bool{}
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: root, Recursive: true}) {
		keys[object.Key] = true
	}
	testkit.Same(t, "the objects", keys, map[string]bool{root + "fission-format-2": true, b.folder + kept: true})
}
