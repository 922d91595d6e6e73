package main

import (
	"log"
	"runtime"
	"testing"
	"time"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/test/internal/harness"
)

// briefly makes each kind of fault once.
func briefly(t *testing.T, seed uint64, layouts ...layout) {
	bin := t.TempDir()
	testkit.Must(t, harness.Build(bin, false))
	for _, l := range layouts {
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			testkit.Must(t, l.soak(t.Context(), options{seed: seed, duration: time.Second, bin: bin, log: log.New(t.Output(), "", log.Ltime)}))
		})
	}
}

func TestOneMachineSurvivesAShortSoak(t *testing.T) {
	if testkit.Need(t, "node"); runtime.GOOS != "linux" {
		testkit.Missing(t, "Linux")
	}
	layouts, err := chooseLayouts(false, "")
	testkit.Must(t, err)
	briefly(t, 1, layouts...)
}
