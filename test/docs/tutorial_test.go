package docs

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/test/internal/harness"
)

// later, as the paragraph before a block, says that its output takes a while to come true.
const later = "A moment later:"

func TestTheTutorialRunsAsItIsWritten(t *testing.T) {
	for _, program := range []string{"bash", "curl", "node", "npm", "python3"} {
		testkit.Need(t, program)
	}
	tutorial := readPage(t, "docs/tutorial.md")
	term := openTerminal(t)
	compared := 0
	for i, b := range tutorial.blocks {
		if b.language != "sh" {
			continue
		}
		want := "..."
		if i+1 < len(tutorial.blocks) && tutorial.blocks[i+1].language == "text" {
			want = tutorial.blocks[i+1].text
			compared++
		}
		step := func() error {
			got, err := term.run(t.Context(), b.text)
			if err != nil {
				return fmt.Errorf("%s:%d: %w\n%s", tutorial.path, b.line, err, got)
			}
			if !shows(want, got) {
				return fmt.Errorf("%s:%d: the page shows\n%s\nbut the commands print\n%s", tutorial.path, b.line, want, got)
			}
			return nil
		}
		if tutorial.prose[b.line-4] == later { // Above the text are the fence and an empty line.
			testkit.Eventually(t, step)
		} else {
			testkit.Must(t, step())
		}
	}
	if compared < 10 {
		t.Errorf("found only %d blocks of output", compared)
	}
}

func TestOutputMustBeWhatThePageShows(t *testing.T) {
	testkit.Same(t, "with gaps", shows("...\na.c\n...end\n", "one\ntwo\na.c\nthe end"), true)
	testkit.Same(t, "another text", shows("...\na.c\n", "one\nabc\n"), false)
	testkit.Same(t, "more at the end", shows("...\na.c\n", "one\na.c\nError\n"), false)
}

// shows reports whether got is want, in which "..." stands for any text.
func shows(want, got string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(want)), `\.\.\.`, ".*")
	return regexp.MustCompile(`(?s)\A` + pattern + `\z`).MatchString(strings.TrimSpace(got))
}

// terminal runs scripts as a reader does who has started the platform. It remembers their directory.
type terminal struct {
	dir string
	env []string
	// whereabouts is the file to which a script writes the directory that it ends in.
	whereabouts string
}

func openTerminal(t *testing.T) *terminal {
	t.Helper()
	home := t.TempDir()
	data := filepath.Join(home, "data")
	bundle, err := harness.Start(bin, data)
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, bundle.Stop()) })
	whereabouts := filepath.Join(home, "whereabouts")
	return &terminal{dir: t.TempDir(), whereabouts: whereabouts, env: []string{
		"HOME=" + home, "FISSION_DATA_DIR=" + data, "PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"),
		"ROUTER=" + strings.TrimPrefix(bundle.Router, "http://"), "WHEREABOUTS=" + whereabouts,
	}}
}

func (term *terminal) run(ctx context.Context, script string) (string, error) {
	// The router is on a free port, not on the one that the page names.
	const prelude = `curl() { command curl --silent --show-error --connect-to "localhost:8888:$ROUTER" "$@"; }
trap 'printf %s "$PWD" >"$WHEREABOUTS"; jobs -p | xargs kill 2>/dev/null || :' EXIT
`
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute) // A first Go build compiles the standard library.
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-e", "-o", "pipefail", "-c", prelude+script)
	cmd.Dir, cmd.Env = term.dir, term.env
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	output, err := cmd.CombinedOutput()
	if err != nil {
		return string(output), err
	}
	dir, err := os.ReadFile(term.whereabouts)
	term.dir = string(dir)
	return string(output), err
}
