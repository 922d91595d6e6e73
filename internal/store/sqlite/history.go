package sqlite

import (
	"cmp"
	"net/http"
	"slices"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/store"
)

// historySize bounds the JSON kept of each kind. It is some thousands of ordinary writes.
const historySize = 4 << 20

// change is one write. A creation has no before, and a deletion no after.
type change struct {
	version       int64
	before, after *identity
	json          []byte
}

// history holds recent writes in memory. Watches read it at their own pace, so a slow one delays no
// writer: it only expires.
type history struct {
	mu     sync.Mutex
	opened int64 // The version at which the store was opened.
	latest int64
	kinds  map[string]*kindHistory
}

type kindHistory struct {
	forgotten int64 // Every change after this version is in changes.
	changes   []change
	size      int
	grown     chan struct{} // Closed and replaced at each change.
}

func newHistory(version int64) *history {
	return &history{opened: version, latest: version, kinds: map[string]*kindHistory{}}
}

func (h *history) of(kind kinds.Kind) *kindHistory {
	if h.kinds[kind.Name] == nil {
		h.kinds[kind.Name] = &kindHistory{forgotten: h.opened, grown: make(chan struct{})}
	}
	return h.kinds[kind.Name]
}

func (h *history) latestVersion() int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.latest
}

func (h *history) add(kind kinds.Kind, c change) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.latest = c.version
	k := h.of(kind)
	k.changes = append(k.changes, c)
	for k.size += len(c.json); k.size > historySize; k.changes = k.changes[1:] {
		k.forgotten = k.changes[0].version
		k.size -= len(k.changes[0].json)
		k.changes[0] = change{}
	}
	close(k.grown)
	k.grown = make(chan struct{})
}

// after returns the changes of a kind since a version, and a channel that closes when there are more.
func (h *history) after(kind kinds.Kind, version int64) ([]change, <-chan struct{}, *apierrors.StatusError) {
	h.mu.Lock()
	defer h.mu.Unlock()
	k := h.of(kind)
	if version < k.forgotten {
		return nil, nil, expired(version)
	}
	first, _ := slices.BinarySearchFunc(k.changes, version+1, func(c change, v int64) int { return cmp.Compare(c.version, v) })
	return slices.Clone(k.changes[first:]), k.grown, nil
}

func expired(version int64) *apierrors.StatusError {
	return store.Errorf(http.StatusGone, metav1.StatusReasonExpired,
		"the changes since resource version %d are not on record; list again, and watch from the list's version", version)
}
