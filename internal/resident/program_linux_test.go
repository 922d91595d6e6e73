package resident

import (
	"fmt"
	"maps"
	"testing"
)

func TestOnlyUnalteredPagesOfFilesAreReleased(t *testing.T) {
	mapping := func(header string, anonymous, swap int) string {
		return fmt.Sprintf("%s\nRss: 64 kB\nAnonymous: %d kB\nSwap: %d kB\nSwapPss: 0 kB\nVmFlags: rd mr\n", header, anonymous, swap)
	}
	got := maps.Collect(unalteredMappings(
		mapping("1000-2000 r-xp 0 fe:00 7 /bin/with space", 0, 0) +
			mapping("2000-3000 r--p 0 fe:00 7 /bin/constants", 0, 0) +
			mapping("3000-4000 r--p 0 fe:00 7 /bin/relocated", 4, 0) +
			mapping("4000-5000 r--p 0 fe:00 7 /bin/relocated-and-swapped", 0, 4) +
			mapping("5000-6000 rw-p 0 fe:00 7 /bin/data", 0, 0) +
			mapping("6000-7000 r--p 0 00:00 0", 0, 0) +
			mapping("7000-8000 r-xp 0 00:00 0 [vdso]", 0, 0)))
	if want := (map[uintptr]uintptr{0x1000: 0x2000, 0x2000: 0x3000}); !maps.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}
