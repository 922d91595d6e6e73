package environments_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"testing"
	"time"

	"example.com/fission-bundle/internal/testkit"
)

var mutateFor = flag.Duration("mutate", 0, "how long TestMutatedInput tries new inputs on each parser")

func TestMutatedInput(t *testing.T) {
	seed := uint32(1)
	if *mutateFor > 0 {
		seed = rand.Uint32()
	}
	run := func(t *testing.T, program, script string) {
		t.Parallel()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute+5**mutateFor)
		defer cancel()
		fuzzer := exec.CommandContext(ctx, program, script, fmt.Sprint(seed), "3000", fmt.Sprint(mutateFor.Seconds()))
		fuzzer.Env = append(fuzzer.Environ(), "PYTHONPATH=python", "PYTHONDONTWRITEBYTECODE=1")
		output, err := fuzzer.CombinedOutput()
		t.Logf("seed %d\n%s", seed, output)
		testkit.Must(t, err)
	}
	t.Run("node", func(t *testing.T) { run(t, testkit.Need(t, "node"), "fuzz/fuzz.js") })
	t.Run("python", func(t *testing.T) { run(t, needPython(t), "fuzz/fuzz.py") })
}
