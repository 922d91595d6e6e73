package archive

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// storeAt returns a store whose server is a handler, and the terminal that it draws on.
func storeAt(t *testing.T, handler http.HandlerFunc) (Store, *strings.Builder) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	listener, err := rest.New(server.URL, "token")
	testkit.Must(t, err)
	terminal := &strings.Builder{}
	return Store{depot.Archives{Listener: listener}, terminal}, terminal
}

func TestALargeArchiveIsUploadedOnceWithABar(t *testing.T) {
	noise := make([]byte, types.MaxLiteralSize+1)
	_, _ = rand.Read(noise)
	inDirectory(t, map[string]string{"big": string(noise)})
	var mu sync.Mutex
	var uploads []string
	store, terminal := storeAt(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if r.URL.Path == depot.ArchivesPath {
			body, _ := io.ReadAll(r.Body)
			uploads = append(uploads, fmt.Sprintf("%x", sha256.Sum256(body)))
			fmt.Fprint(w, "{}")
		} else if len(uploads) == 0 {
			w.Header().Set(wire.HeaderReason, "NotFound")
			w.WriteHeader(http.StatusNotFound)
		}
	})
	for _, want := range []string{"\rUploading [#########################] 100% of 256.2 KiB\n", "The archive (256.2 KiB) is stored already.\n"} {
		made, err := store.Make(t.Context(), Input{Paths: []string{"big"}})
		testkit.Must(t, err)
		testkit.Same(t, "the uploads", uploads, []string{made.Checksum.Sum})
		testkit.Same(t, "the archive", made, depot.Stored(uploads[0]))
		if !strings.HasSuffix(terminal.String(), want) {
			t.Errorf("the terminal shows %q, and should end in %q", terminal, want)
		}
	}
}

func TestAFileIsReplacedOnlyByAWholeArchive(t *testing.T) {
	inDirectory(t, map[string]string{"out": "precious"})
	store, _ := storeAt(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "code") })
	saved := func(content string) (string, error) {
		err := store.Save(t.Context(), nil, "out", depot.Stored(fmt.Sprintf("%x", sha256.Sum256([]byte(content)))))
		files, _ := os.ReadDir(".")
		testkit.Same(t, "the number of files", len(files), 1)
		data, _ := os.ReadFile("out")
		return string(data), err
	}
	if got, err := saved("other code"); got != "precious" || !strings.Contains(fmt.Sprint(err), "has checksum") {
		t.Errorf("a wrong download leaves %q, with %v", got, err)
	}
	if got, err := saved("code"); got != "code" || err != nil {
		t.Errorf("a right download leaves %q, with %v", got, err)
	}
}
