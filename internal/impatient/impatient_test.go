package impatient

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

type channelWriter chan string

func (c channelWriter) Write(text []byte) (int, error) {
	c <- string(text)
	return len(text), nil
}

func TestLinesAreDroppedOnlyWhileTheReaderHasStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		read := make(channelWriter)
		w := Writer(read)
		expect := func(want string) {
			if got := <-read; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
			synctest.Wait()
		}
		go func() { fmt.Fprint(w, "slow"); fmt.Fprint(w, "next") }()
		time.Sleep(patience / 2)
		expect("slow")
		expect("next")

		for _, line := range []string{"stuck", "lost", "lost"} {
			fmt.Fprint(w, line)
		}
		expect("stuck")
		go fmt.Fprint(w, "again")
		expect("fission-bundle: 2 lines were dropped, because nothing was reading them\nagain")
	})
}
