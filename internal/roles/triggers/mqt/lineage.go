package mqt

import (
	"cmp"
	"sync"
	"time"

	"github.com/google/uuid"
	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/types"
)

// mirrorLag is allowed for between an update and this role's hearing of it.
const mirrorLag = time.Second

// lineage is what one generation of a trigger hands to the next.
type lineage struct {
	trigger *types.MessageQueueTrigger
	// since is when the trigger got its topic, or some time before.
	since time.Time
	// slots bound the calls in flight, those that an earlier generation is finishing included.
	slots chan struct{}
}

type lineages struct {
	mu    sync.Mutex
	byUID map[k8stypes.UID]lineage
}

func (all *lineages) inherit(trigger *types.MessageQueueTrigger) lineage {
	all.mu.Lock()
	defer all.mu.Unlock()
	l, known := all.byUID[trigger.UID]
	if !known {
		l.since = created(trigger)
	} else if l.trigger.Spec.Topic != trigger.Spec.Topic || moved(&l.trigger.Spec, &trigger.Spec) {
		l.since = time.Now().Add(-mirrorLag)
	}
	if concurrency := cmp.Or(trigger.Spec.Concurrency, wire.DefaultConcurrency); cap(l.slots) != concurrency {
		l.slots = make(chan struct{}, concurrency)
	}
	if known && l.trigger.Generation > trigger.Generation {
		return l // Its task has been overtaken, and is ending.
	}
	if l.trigger = trigger; all.byUID == nil {
		all.byUID = map[k8stypes.UID]lineage{}
	}
	all.byUID[trigger.UID] = l
	return l
}

func (all *lineages) forget(trigger *types.MessageQueueTrigger) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.byUID, trigger.UID)
}

// created is a trigger's creation time, which has whole seconds, refined by the mark that its store
// has left. A mark from another second may be a copy, and is not believed.
func created(trigger *types.MessageQueueTrigger) time.Time {
	second := trigger.CreationTimestamp.Truncate(time.Second)
	mark, _ := time.Parse(time.RFC3339Nano, trigger.Annotations[kinds.AnnotationCreated]) // Zero is not believed either.
	if uid, err := uuid.Parse(string(trigger.UID)); err == nil && uid.Version() == 7 {
		mark = time.Unix(uid.Time().UnixTime())
	}
	if mark.Truncate(time.Second).Equal(second) {
		return mark
	}
	return second
}
