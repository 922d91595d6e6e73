package poolmgr

import (
	"context"
	"maps"
	"time"

	k8stypes "k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/fission-bundle/internal/lease"
)

// router is the borrower of leases. It outlives a dropped conversation by the lease period.
type router struct {
	id    string
	conn  lease.Conn // Nil between conversations.
	wants map[k8stypes.UID]want
	loans map[lease.ID]*loan
	// syncs are closed when the router confirms them, or hangs up.
	syncs map[uint64]chan struct{}
	// silence is counted in ticks, so that a pause of this process is not held against the router.
	silence time.Duration
	// remembers is the roster that it had when it first greeted this manager.
	remembers []string
}

type want struct {
	slots int
	// served is when the router was last granted any, or began to want.
	served time.Time
}

func newRouter(id string) *router {
	return &router{id: id, wants: map[k8stypes.UID]want{}, loans: map[lease.ID]*loan{}, syncs: map[uint64]chan struct{}{}}
}

func (m *Manager) routerNamed(id string) *router {
	if m.routers[id] == nil {
		m.routers[id] = newRouter(id)
	}
	return m.routers[id]
}

func (m *Manager) connectedRouters() (connected int) {
	for _, r := range m.routers {
		if r.conn != nil {
			connected++
		}
	}
	return connected
}

func (r *router) send(message lease.Message) {
	if r.conn != nil {
		r.conn.Send(message)
	}
}

// hangUp ends the router's conversation. It keeps its loans, and goes on serving with them.
func (r *router) hangUp() {
	if r.conn != nil {
		go r.conn.Close() // Over a network it may wait, and the lock is held.
	}
	r.conn = nil
	clear(r.wants)
	for _, confirmed := range r.syncs {
		close(confirmed)
	}
	clear(r.syncs)
}

func (m *Manager) dismiss(r *router) {
	r.hangUp()
	delete(m.routers, r.id)
}

// Serve holds one conversation with a router, until either side ends it.
func (m *Manager) Serve(conn lease.Conn) {
	defer conn.Close()
	first, err := conn.Receive()
	if err != nil || first.Hello == nil || m.awaitOffice(context.Background()) != nil {
		return
	}
	var r *router
	m.event(func() { r = m.greet(conn, first.Hello) })
	for r != nil && err == nil {
		var message lease.Message
		message, err = conn.Receive()
		m.event(func() {
			switch {
			case r.conn != conn: // A newer conversation has taken over.
			case err == nil:
				r.silence = 0
				m.handle(r, message)
			default:
				if r.hangUp(); len(r.loans) == 0 {
					m.dismiss(r)
					m.announceRoster()
				}
			}
		})
	}
}

// greet brings the two sides' lists of leases into line. It returns nil if the manager is stopping.
func (m *Manager) greet(conn lease.Conn, hello *lease.Hello) *router {
	if !m.running() {
		return nil
	}
	r := m.routerNamed(hello.Router)
	r.hangUp()
	if r.conn, r.silence = conn, 0; r.remembers == nil {
		r.remembers = hello.Roster
	}
	m.announceRoster()
	var inherited []lease.Grant
	unlisted := maps.Clone(r.loans)
	for _, grant := range hello.Leases {
		delete(unlisted, grant.Lease)
		if l := r.loans[grant.Lease]; l == nil {
			inherited = append(inherited, grant)
		} else if !l.recalled.IsZero() {
			r.send(lease.Message{Recall: l.id})
		}
	}
	m.honour(r, inherited)
	for _, l := range unlisted {
		if !l.standIn {
			m.retire(l.instance, gracefully) // What was lost with its return may have been word of a fault.
		}
		m.settle(l)
	}
	r.send(lease.Message{Welcome: true})
	return r
}

func (m *Manager) handle(r *router, message lease.Message) {
	switch {
	case message.Want != nil:
		m.setWant(r, message.Want)
	case message.Retire != nil:
		if l := r.loans[message.Retire.Lease]; l != nil {
			m.retireOnRequest(l.instance, message.Retire.Fault)
		}
	case message.Return != nil:
		if l := r.loans[message.Return.Lease]; l != nil {
			l.note(*message.Return)
			m.settle(l)
		}
	case message.Report != nil:
		for _, use := range message.Report.Leases {
			if l := r.loans[use.Lease]; l != nil {
				if l.note(use); l.overflow && use.Idle > lease.Heartbeat {
					l.recall() // The next burst should scale out again before it shares.
				} else if use.Closed {
					m.serve(l.instance.fn) // Another router may have been waiting for it.
				}
			}
		}
		m.evict()
		if sent := message.Report.Sent; sent != 0 {
			r.send(lease.Message{Heard: sent})
		}
	case message.Traffic != nil:
		m.count(r, message.Traffic)
	case message.Applied != nil:
		if confirmed := r.syncs[message.Applied.Serial]; confirmed != nil {
			close(confirmed)
			delete(r.syncs, message.Applied.Serial)
		}
	case message.Goodbye:
		m.dismiss(r)
		for _, l := range r.loans {
			m.settle(l)
		}
		m.announceRoster()
	}
}

// setWant keeps a want even for a function that the router has heard of first.
func (m *Manager) setWant(r *router, message *lease.Want) {
	w, standing := r.wants[message.Function]
	if !standing {
		w.served = time.Now()
	}
	if w.slots = message.Slots; w.slots > 0 {
		r.wants[message.Function] = w
	} else {
		delete(r.wants, message.Function)
	}
	if fn := m.lessor(message.Function); fn != nil {
		if message.Trace != nil {
			fn.cause = message.Trace
		}
		m.serve(fn)
	}
}

func (m *Manager) retireOnRequest(inst *instance, fault string) {
	if fault != "" {
		if fault == lease.TimedOut && inst.fault == "" { // Its log would show only a kill. Other ends explain themselves.
			inst.Note("a call has timed out, so the instance is being stopped; make the function faster, or raise its --fntimeout")
		}
		inst.fault = fault
		m.retire(inst, atOnce)
	} else if inst.state == ready {
		inst.spent = true
		inst.fn.spent++
		m.retire(inst, gracefully)
	}
	m.serve(inst.fn)
}

// expireRouters lets the leases of silent routers lapse.
func (m *Manager) expireRouters() {
	for _, r := range m.routers {
		if r.silence += tickInterval; r.silence < lease.Period {
			continue
		}
		if m.dismiss(r); len(r.loans) > 0 {
			m.config.Log.Warn("a router has gone silent; replacing the instances it held", "router", r.id, "leases", len(r.loans))
		}
		for _, l := range r.loans {
			m.lapse(l)
		}
		m.announceRoster()
	}
}

// lapse gives up on a loan. Its router may still have requests on the instance, so that is never
// lent again, and is stopped only when they must have timed out.
func (m *Manager) lapse(l *loan) {
	m.replace(l.instance, gracefully)
	time.AfterFunc(l.instance.fn.object.Spec.Timeout(), func() {
		m.event(func() {
			if m.settle(l); len(l.router.loans) == 0 {
				m.announceRoster()
			}
		})
	})
}

// announceRoster tells the routers of each other. They outlive a crash of this manager, and tell the next.
func (m *Manager) announceRoster() {
	ids := sets.KeySet(m.routers)
	for inst := range m.instances {
		for _, l := range inst.loans {
			ids.Insert(l.router.id)
		}
	}
	roster := sets.List(ids)
	for _, r := range m.routers {
		r.send(lease.Message{Roster: roster})
	}
}
