package broker_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"golang.org/x/sys/unix"

	"example.com/fission-bundle/internal/broker/brokertest"
	"example.com/fission-bundle/internal/testkit"
)

func TestAFullDiskIsNamedLosesNothingAndClearsUp(t *testing.T) {
	dir := t.TempDir()
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, "size=8m"); err != nil {
		testkit.Missing(t, "the right to mount a small file system")
	}
	t.Cleanup(func() { testkit.Must(t, unix.Unmount(dir, unix.MNT_DETACH)) })
	b := brokertest.In(t, dir)
	store := func(letter string) error {
		_, err := b.Store(t.Context(), streamOf(10), &nats.Msg{Subject: "fission.test", Data: []byte(strings.Repeat(letter, 20_000))})
		return err
	}
	testkit.Must(t, store("a"))

	filler := filepath.Join(dir, "filler")
	if os.WriteFile(filler, make([]byte, 8<<20), 0o600) == nil {
		t.Fatal("the disk is not full")
	}
	if err := store("b"); err == nil || !strings.Contains(err.Error(), "no space left on device; make room") {
		t.Errorf("storing gives: %v", err)
	}
	if check := b.Check(t.Context()); check.Healthy || !strings.Contains(check.Detail, "no space left") {
		t.Errorf("the check gives: %+v", check)
	}

	testkit.Must(t, os.Remove(filler))
	testkit.Eventually(t, func() error { return store("c") })
	stream, err := b.Stream(t.Context(), streamOf(10))
	testkit.Must(t, err)
	state, held := stream.CachedInfo().State, ""
	for _, sequence := range []uint64{state.FirstSeq, state.LastSeq} {
		message, err := stream.GetMsg(t.Context(), sequence)
		testkit.Must(t, err)
		held += string(message.Data[19_999:])
	}
	testkit.Same(t, "the first and last messages", held, "ac")
}
