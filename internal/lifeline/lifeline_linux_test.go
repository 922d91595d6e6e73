package lifeline

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"example.com/fission-bundle/internal/testkit"
)

const parentVariable = "LIFELINE_TEST_PARENT"

// TestChildrenThatAreStartingDieToo kills a parent that does nothing but start children.
func TestChildrenThatAreStartingDieToo(t *testing.T) {
	if os.Getenv(parentVariable) != "" {
		startChildren(t)
	}
	for range 5 {
		output, shared, err := os.Pipe()
		testkit.Must(t, err)
		parent := exec.Command(os.Args[0], "-test.run="+t.Name())
		parent.Env, parent.Stdout = []string{parentVariable + "=1"}, shared
		testkit.Must(t, errors.Join(parent.Start(), shared.Close(), output.SetReadDeadline(time.Now().Add(30*time.Second))))
		_, err = io.ReadFull(output, make([]byte, 5))
		testkit.Must(t, errors.Join(err, parent.Process.Kill()))
		_ = parent.Wait()
		if _, err := io.ReadAll(output); err != nil {
			t.Fatalf("a child still holds the output open: %v", err)
		}
		testkit.Must(t, output.Close())
	}
}

func startChildren(t *testing.T) {
	for range 200 {
		child := exec.Command("/bin/sh", "-c", "echo; exec /bin/sleep 40")
		child.Stdout = os.Stdout
		cut, err := Start(child)
		testkit.Must(t, err)
		defer cut()
	}
	time.Sleep(time.Minute) // Until it is killed.
}
