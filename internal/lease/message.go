// Package lease is the protocol by which the pool manager lends instances to routers.
//
// A lease is the right to have some number of requests, its slots, in flight on one instance. Each
// router has one ordered conversation with the pool manager, the same within a process as over a
// network. Both sides ignore messages and fields that they do not know.
package lease

import (
	"net/http"
	"time"

	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/traffic"
	"example.com/fission-bundle/types"
)

const (
	// Heartbeat is the time between a router's reports.
	Heartbeat = time.Second
	// Period is how long a router may be silent before its leases lapse, and a pool manager before it is dialled again.
	Period = 10 * Heartbeat
)

// ID identifies a lease, across restarts of the pool manager too.
type ID string

// Message has one field set.
type Message struct {
	// From a router.
	Hello   *Hello         `json:"hello,omitempty"`
	Want    *Want          `json:"want,omitempty"`
	Retire  *Retire        `json:"retire,omitempty"`
	Return  *Use           `json:"return,omitempty"` // The lease is unused, and the router has let go of it.
	Report  *Report        `json:"report,omitempty"`
	Traffic *traffic.Batch `json:"traffic,omitempty"` // Sent again in each conversation, until it is Counted.
	Applied *Applied       `json:"applied,omitempty"`
	Goodbye bool           `json:"goodbye,omitempty"` // The router has stopped serving, and gives up all its leases.

	// From the pool manager.
	Welcome bool    `json:"welcome,omitempty"` // Answers Hello. Syncs include the router from now on.
	Grant   *Grant  `json:"grant,omitempty"`
	Recall  ID      `json:"recall,omitempty"` // Start no more requests on the lease, and return it.
	Refuse  *Refuse `json:"refuse,omitempty"`
	Survey  bool    `json:"survey,omitempty"` // Send a report now.
	Sync    *Sync   `json:"sync,omitempty"`
	Counted uint64  `json:"counted,omitempty"` // Answers Traffic, with its serial number.
	// Heard answers a Report that has a Sent, with that.
	Heard time.Duration `json:"heard,omitempty"`
	// Roster names all the routers that may hold leases. It is sent whenever it changes.
	Roster []string `json:"roster,omitempty"`
}

// Hello opens a conversation. It lists what the router still holds from an earlier one, which may
// have been with another pool manager.
type Hello struct {
	Router string  `json:"router"`
	Leases []Grant `json:"leases,omitempty"`
	// Roster is the last that the router was sent. After a crash, it tells the next pool manager whom to wait for.
	Roster []string `json:"roster,omitempty"`
}

// Want is the number of slots that a router would like to hold for a function, in all. It stands
// until the next Want, a Refuse, or the end of the conversation.
type Want struct {
	Function k8stypes.UID `json:"function"`
	Slots    int          `json:"slots"`
	// Trace names the span of a request that waits, as the parent of the cold starts that follow.
	Trace http.Header `json:"trace,omitempty"`
}

// Retire says that a lease's instance must take no more requests, from any router.
type Retire struct {
	Lease ID `json:"lease"`
	// Fault is what went wrong. It is empty for an instance that has had its one request.
	Fault string `json:"fault,omitempty"`
}

// TimedOut is the Fault of an instance that may be well, but has not answered in time.
const TimedOut = "a request timed out"

// Use says how a lease is being used.
type Use struct {
	Lease ID   `json:"lease"`
	Busy  bool `json:"busy,omitempty"`
	// Closed is set once the router starts no more requests on it.
	Closed bool `json:"closed,omitempty"`
	// Idle is the time since its last request ended.
	Idle time.Duration `json:"idle,omitempty"`
}

// Report is a router's heartbeat. It is also the answer to a Recall of a lease that is in use.
type Report struct {
	Leases []Use `json:"leases,omitempty"`
	// Sent is a reading of the router's own clock.
	Sent time.Duration `json:"sent,omitempty"`
}

// Grant lends slots.
type Grant struct {
	Lease    ID              `json:"lease"`
	Function k8stypes.UID    `json:"function"`
	Instance string          `json:"instance"`
	Endpoint runner.Endpoint `json:"endpoint"`
	Slots    int             `json:"slots"`
	// Routers is how many the pool manager lends to.
	Routers int `json:"routers,omitempty"`
	// Once makes the lease good for one request.
	Once bool `json:"once,omitempty"`
}

// Refuse says that a function can have no instance now. Its waiting requests get this reply.
type Refuse struct {
	Function k8stypes.UID          `json:"function"`
	Status   int                   `json:"status"`
	Error    types.InvocationError `json:"error"`
}

// Sync asks for an Applied once the router has applied a change, and all messages before this one.
type Sync struct {
	Serial uint64        `json:"serial"`
	Change mirror.Change `json:"change"`
}

// Applied answers a Sync.
type Applied struct {
	Serial uint64 `json:"serial"`
}
