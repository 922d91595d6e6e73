package archive

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

func linkTo(t *testing.T, content []byte, storage http.HandlerFunc) types.Archive {
	server := httptest.NewServer(storage)
	t.Cleanup(server.Close)
	return types.Archive{URL: server.URL, Checksum: types.Checksum{Sum: fmt.Sprintf("%X", sha256.Sum256(content))}}
}

func TestObtainOutlastsAnOutage(t *testing.T) {
	content := zipOf(t, file("a"))
	var calls atomic.Int32
	link := linkTo(t, content, func(w http.ResponseWriter, _ *http.Request) {
		switch calls.Add(1) {
		case 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 2: // Longer than the archive, and cut off.
			w.Header().Set("Content-Length", "1000000")
			fmt.Fprint(w, strings.Repeat("x", 100_000))
		default:
			fmt.Fprintf(w, "%s", content)
		}
	})
	for keep, name := range map[bool]string{false: "code/a", true: "code"} {
		dir := t.TempDir()
		testkit.Must(t, Obtain(t.Context(), link, filepath.Join(dir, "code"), keep))
		got, err := os.ReadFile(filepath.Join(dir, name))
		testkit.Must(t, err)
		testkit.Same(t, name, string(got), map[bool]string{false: "text", true: string(content)}[keep])
		left, _ := filepath.Glob(dir + "/*")
		testkit.Same(t, "what is left", left, []string{filepath.Join(dir, "code")})
	}
}

func TestObtainWritesNothingThatIsWrong(t *testing.T) {
	tampered := linkTo(t, []byte("right"), func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "wrong") })
	for want, link := range map[string]types.Archive{
		fmt.Sprintf("checksum %x, not the stated %s", sha256.Sum256([]byte("wrong")), tampered.Checksum.Sum): tampered,
		"it has been pruned": linkTo(t, nil, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "it has been pruned", http.StatusNotFound) }),
	} {
		dir := t.TempDir()
		err := Obtain(t.Context(), link, filepath.Join(dir, "code"), false)
		if left, _ := os.ReadDir(dir); !strings.Contains(fmt.Sprint(err), want) || len(left) > 0 {
			t.Errorf("got error %v, want one with %q; and left %v", err, want, left)
		}
	}
}
