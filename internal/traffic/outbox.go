package traffic

import (
	"slices"
	"sync"
	"time"

	k8stypes "k8s.io/apimachinery/pkg/types"
)

const (
	// Interval is the time between a router's batches.
	Interval = time.Second
	// maxBacklog is how many functions' entries may await a receipt. Further calls stay in their
	// meters, and so lose only their time.
	maxBacklog = 20_000
)

// Batch is the calls that have ended on one router since its previous batch.
type Batch struct {
	// Serial rises with each batch of a router, so that one which is sent again is not counted again.
	Serial uint64 `json:"serial"`
	// Age is how long before it was sent it was cut. The two machines' clocks need not agree.
	Age       time.Duration            `json:"age,omitempty"`
	Functions map[k8stypes.UID][]Count `json:"functions"`
	// Rollouts has those of the calls that canaries are judged by.
	Rollouts []RolloutCount `json:"rollouts,omitempty"`

	cut time.Time
}

// Outbox keeps a router's batches until the pool manager has counted them.
type Outbox struct {
	Meters *Meters

	mu      sync.Mutex
	serial  uint64
	batches []Batch
	backlog int
}

// Cut makes a batch of the calls since the last one, if there are any, and there is room.
func (o *Outbox) Cut(now time.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.backlog >= maxBacklog {
		return
	}
	functions := map[k8stypes.UID][]Count{}
	for m := range o.Meters.All() {
		if counts := m.take(); counts != nil {
			functions[m.UID] = counts
		}
	}
	if rollouts := o.Meters.Rollouts.take(); len(functions) > 0 || len(rollouts) > 0 {
		o.serial++
		o.backlog += len(functions)
		o.batches = append(o.batches, Batch{Serial: o.serial, Functions: functions, Rollouts: rollouts, cut: now})
	}
}

// After returns the batches that follow a serial number and have no receipt, ready to be sent.
func (o *Outbox) After(serial uint64, now time.Time) (batches []Batch) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, batch := range o.batches {
		if batch.Serial > serial {
			batch.Age = now.Sub(batch.cut)
			batches = append(batches, batch)
		}
	}
	return batches
}

// Receipt drops the batches up to a serial number.
func (o *Outbox) Receipt(serial uint64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.batches = slices.DeleteFunc(o.batches, func(batch Batch) bool {
		if batch.Serial <= serial {
			o.backlog -= len(batch.Functions)
		}
		return batch.Serial <= serial
	})
}
