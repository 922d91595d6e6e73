package buildermgr

import (
	"slices"
	"strings"
	"testing"

	"example.com/fission-bundle/internal/testkit"
)

func TestALogIsTheSameHoweverItIsWritten(t *testing.T) {
	for _, secrets := range [][]string{nil, {"opensesame"}} {
		want := "é€😀 \ufffd opensesame\nlast: opensesame"
		if secrets != nil {
			want = strings.ReplaceAll(want, "opensesame", "[secret]")
		}
		for size := 1; size < 50; size++ {
			log := transcript{secrets: secrets}
			for part := range slices.Chunk([]byte("é€😀 \xff opensesame\nlast: opensesame"), size) {
				_, _ = log.Write(part)
			}
			log.end()
			text, _ := log.tail()
			testkit.Same(t, "the log", text, want)
		}
	}
}

func TestALogIsCutBetweenCharacters(t *testing.T) {
	var log transcript
	whole := strings.Repeat("€", maxLogSize)
	_, _ = log.Write([]byte(whole))
	text, cut := log.tail()
	testkit.Same(t, "the characters kept", strings.Count(text, "€"), maxLogSize/3)
	testkit.Same(t, "the cut and the rest make the whole", whole[cut:] == text && len(text)%3 == 0, true)
}
