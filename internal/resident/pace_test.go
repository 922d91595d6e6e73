package resident

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

func TestOnlyASteadyHeapGetsGosUsualRoom(t *testing.T) {
	p := pacer{share: tight}
	for _, cycle := range []struct {
		what              string
		mebibytes, forced uint64
		want              int
	}{
		{"before any collection", 0, 0, 100},
		{"a small heap", 25, 0, 80},
		{"a large one that grows", 100, 0, 20},
		{"and grows", 102, 0, 20},
		{"under load", 101, 0, 40},
		{"under more load", 102, 0, 80},
		{"and more", 100, 0, 100},
		{"quiet", 100, 1, 20},
		{"growing again", 101, 1, 20},
	} {
		testkit.Same(t, cycle.what, p.percent(cycle.mebibytes<<20, cycle.forced), cycle.want)
	}
}

func TestThePaceIsSetAfterEachCollection(t *testing.T) {
	PaceCollector()
	for range 3 {
		const unpaced = 7
		debug.SetGCPercent(unpaced)
		testkit.Eventually(t, func() error {
			runtime.GC()
			percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
			if metrics.Read(percent); percent[0].Value.Uint64() == unpaced {
				return fmt.Errorf("GOGC is still %d", unpaced)
			}
			return nil
		})
	}
}
