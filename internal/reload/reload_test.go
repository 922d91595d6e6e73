package reload

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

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
