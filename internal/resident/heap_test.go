package resident

import "testing"

func TestTrimsOnceAfterEachSpellOfWork(t *testing.T) {
	const mebibyte = 1 << 20
	var s spell
	var allocated uint64
	for _, look := range []struct {
		what          string
		more, scanned uint64
		trims         bool
	}{
		{"a little work", 2 * mebibyte, 0, false},
		{"quiet, with little to gain", 0, 0, false},
		{"busy", 50 * mebibyte, 0, false},
		{"quiet after work", 1000, 0, true},
		{"still quiet", 1000, 0, false},
		{"busy with a large heap", 5 * mebibyte, 100 * mebibyte, false},
		{"quiet, with little to gain for its size", 0, 100 * mebibyte, false},
		{"busy again", 20 * mebibyte, 100 * mebibyte, false},
		{"quiet, with much to gain", 0, 100 * mebibyte, true},
	} {
		if allocated += look.more; s.ended(allocated, look.scanned) != look.trims {
			t.Errorf("%s: trimming should be %t", look.what, look.trims)
		}
	}
}
