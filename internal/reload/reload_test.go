package reload

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/fission-bundle/internal/testkit"
)

func TestOnlyAChangeThatHasSettledAndIsGoodIsApplied(t *testing.T) {
	path := filepath.Join(t.TempDir(), "token")
	write := func(content string) { testkit.Must(t, os.WriteFile(path, []byte(content), 0o600)) }
	write("first")
	var applied []string
	files, err := Load(func(contents [][]byte) error {
		if string(contents[0]) == "bad" {
			return errors.New("it is bad")
		}
		applied = append(applied, string(contents[0]))
		return nil
	}, path)
	testkit.Must(t, err)
	var said strings.Builder
	look := func(times int) {
		for range times {
			files.look(slog.New(slog.NewTextHandler(&said, nil)))
		}
	}

	write("sec")
	look(1)
	write("second")
	look(3)
	write("bad")
	look(3)
	testkit.Must(t, os.Remove(path))
	look(3)
	write("third")
	look(2)
	testkit.Same(t, "what was applied", applied, []string{"first", "second", "third"})
	testkit.Same(t, "warnings of the bad one", strings.Count(said.String(), "it is bad"), 1)
	testkit.Same(t, "warnings of the missing one", strings.Count(said.String(), "no such file"), 1)
}

func TestAPipeIsReadOnlyOnce(t *testing.T) {
	certificate, key := filepath.Join(t.TempDir(), "certificate"), filepath.Join(t.TempDir(), "key")
	testkit.Must(t, os.WriteFile(certificate, []byte("first"), 0o600))
	testkit.Must(t, syscall.Mkfifo(key, 0o600))
	written := make(chan error, 1)
	go func() { written <- os.WriteFile(key, []byte("key"), 0o600) }()
	var applied []string
	files, err := Load(func(contents [][]byte) error {
		applied = append(applied, string(contents[0])+" "+string(contents[1]))
		return nil
	}, certificate, key)
	testkit.Must(t, errors.Join(err, <-written))

	testkit.Must(t, os.WriteFile(certificate, []byte("second"), 0o600))
	looked := make(chan struct{})
	go func() {
		defer close(looked)
		files.look(slog.New(slog.DiscardHandler))
		files.look(slog.New(slog.DiscardHandler))
	}()
	select {
	case <-looked:
	case <-time.After(20 * time.Second):
		t.Fatal("it waits for the pipe's next writer")
	}
	testkit.Same(t, "what was applied", applied, []string{"first key", "second key"})
}
