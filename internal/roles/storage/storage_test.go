package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/tokens"
	"example.com/fission-bundle/types"
)

func outside(url, sum string) types.Archive {
	return types.Archive{URL: url, Checksum: types.Checksum{Sum: sum}}
}

func TestAnArchiveOutlastsARestartAndAHalfWrittenOneDoesNot(t *testing.T) {
	f := start(t)
	stored := f.put("code")
	testkit.Same(t, "the archive", stored, depot.Stored(sumOf("code")))
	testkit.Must(t, os.WriteFile(filepath.Join(f.config.Spool, "123"), []byte("co"), 0o600))
	f.restart()
	f.awaitSpooled(0)
	testkit.Same(t, "the content", f.fetch(stored), "code")

	f.client.Key = tokens.Of("another")
	wantText(t, f.fetch(stored), "link is not valid")
}

func TestABadUploadLeavesNothing(t *testing.T) {
	f := start(t)
	large := strings.Repeat("x", int(f.config.MaxSize)+1)
	upload := func(content io.Reader, size int, id string) error {
		_, err := f.archives.Upload(t.Context(), content, int64(size), id)
		return err
	}
	wantText(t, upload(iotest.ErrReader(errors.New("it was read")), len(large), ""), "larger than the limit of 1 MiB")
	wantText(t, upload(strings.NewReader(large), 0, ""), "larger than the limit of 1 MiB")
	wantText(t, upload(strings.NewReader(""), 0, ""), "is empty")
	wantText(t, upload(strings.NewReader("new"), 3, sumOf("old")), sumOf("new")+", not the stated "+sumOf("old"))
	wantText(t, upload(io.MultiReader(strings.NewReader(large[:99999]), iotest.ErrReader(errors.New("unplugged"))), 0, ""), "unplugged")
	f.awaitSpooled(0)
	f.wantStored()
}

func TestADamagedArchiveIsNotServedAndCanBeUploadedAgain(t *testing.T) {
	f := start(t)
	stored := f.put("code")
	testkit.Must(t, os.WriteFile(f.path(sumOf("code")), []byte("cod3"), 0o600))
	wantText(t, f.fetch(stored), "is not stored; upload its files again")
	testkit.Same(t, "the content", f.fetch(f.put("code")), "code")
}

func TestAnOutsideArchiveIsDownloadedOnceAndChecked(t *testing.T) {
	f := start(t)
	var downloads atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "version ", downloads.Add(1)) }))
	defer site.Close()

	var fetchers sync.WaitGroup
	for range 5 {
		fetchers.Go(func() { wantText(t, f.fetch(outside(site.URL, sumOf("version 1"))), "version 1") })
	}
	fetchers.Wait()
	wantText(t, f.fetch(outside(site.URL, sumOf("other"))), sumOf("version 2")+", not the stated "+sumOf("other"))
	f.awaitSpooled(0)
	f.wantStored("version 1")

	f.config.MaxSize = 8
	wantText(t, f.fetch(outside(site.URL, "")), "larger than the limit of 8 B; the storage role's --max-archive-size")
	f.config.MaxSize = 9

	// With no checksum, it is whatever the URL has at the time.
	testkit.Same(t, "the contents", []string{f.fetch(outside(site.URL, "")), f.fetch(outside(site.URL, ""))}, []string{"version 4", "version 5"})
}

func TestADownloadIsSharedAndOutlivesItsFirstCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, started, finish := newDownloads(), 0, make(chan struct{})
		defer d.stop()
		download := func(ctx context.Context) (string, error) {
			started++
			<-finish
			return "id", ctx.Err()
		}
		impatient, leave := context.WithCancel(t.Context())
		results := make(chan string)
		for _, ctx := range []context.Context{impatient, t.Context()} {
			go func() { results <- fmt.Sprint(d.share(ctx, "key", download)) }()
			synctest.Wait()
		}
		leave()
		wantText(t, <-results, "canceled")
		close(finish)
		wantText(t, <-results, "id<nil>")
		testkit.Same(t, "the downloads", started, 1)
	})
}
