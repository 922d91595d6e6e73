package staticenv

import (
	"crypto/sha256"
	"fmt"
	"io"
	"sync"
	"syscall"
)

// tags are ETags by content, so that every instance and deployment agrees on a file's. A package does
// not change, so each file is read for that once, when it is first asked for.
type tags struct {
	// known is keyed by identity, since links give a file endless names. Its values are *tag.
	known sync.Map
}

type identity struct {
	inode         uint64
	size, written int64
}

type tag struct {
	mu   sync.Mutex
	text string
}

func (t *tags) of(f file) (string, error) {
	entry, _ := t.known.LoadOrStore(identity{f.info.Sys().(*syscall.Stat_t).Ino, f.info.Size(), f.info.ModTime().UnixNano()}, &tag{})
	known := entry.(*tag)
	known.mu.Lock()
	defer known.mu.Unlock()
	if known.text == "" {
		sum := sha256.New()
		if _, err := io.Copy(sum, io.NewSectionReader(f, 0, f.info.Size())); err != nil {
			return "", err
		}
		known.text = fmt.Sprintf(`"%x"`, sum.Sum(nil)[:16])
	}
	return known.text, nil
}
