package poolmgr

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/types"
)

// redialTime is how long after a change of leader the routers that are well have all connected.
const redialTime = time.Second

// handover is what a leader that steps down tells the next. With it, the next knows which routers
// to wait for, and for which instances. After a crash there is none.
type handover struct {
	Version int `json:"version"`
	// Routers has the names of the instances that each router holds leases on.
	Routers map[string][]string `json:"routers"`
	// Retired instances must not be lent again.
	Retired []string `json:"retired,omitempty"`
}

const handoverVersion = 1

// lead manages instances for one term of office, and leaves them running.
func (m *Manager) lead(term context.Context, predecessor []byte) (successor []byte) {
	// The instances are let go only once it has been noted who holds them.
	custody, letGo := context.WithCancel(context.WithoutCancel(term))
	defer m.tasks.Wait()
	defer letGo()
	stopWatching := context.AfterFunc(term, letGo)
	survivors, err := m.config.Runner.Adopt(custody)
	if stopWatching(); err != nil {
		return predecessor
	}
	m.manage(term, func() {
		var told handover
		if json.Unmarshal(predecessor, &told) != nil || told.Version != handoverVersion {
			told = handover{}
		}
		m.inherit(survivors, told)
	})
	m.event(func() { successor, _ = json.Marshal(m.stepDown()) }) // Strings always encode.
	return successor
}

// inherit takes over running instances. Each is covered by a stand-in loan for any router that may
// hold it, so that it is neither lent nor stopped before that router has said what it holds.
func (m *Manager) inherit(survivors []runner.Survivor, told handover) {
	m.gathered = time.Now().Add(redialTime)
	slices.SortFunc(survivors, func(a, b runner.Survivor) int { return a.Started.Compare(b.Started) })
	specialized := map[string]*instance{}
	for _, s := range survivors {
		if s.Holds.UID == "" {
			m.adoptWarm(s)
		} else {
			specialized[s.Name()] = m.adoptSpecialized(s)
		}
	}
	for id, names := range told.Routers {
		r := m.routerNamed(id)
		for _, name := range names {
			if inst := specialized[name]; inst != nil {
				m.standIn(r, inst)
			}
		}
	}
	if told.Version == 0 {
		m.awaitAnyRouter(specialized)
	}
	retired := sets.New(told.Retired...)
	for name, inst := range specialized {
		if fn := inst.fn; fn.deleted || inst.revision != fn.revision || fn.object.Spec.OnceOnly || retired.Has(name) {
			m.retire(inst, gracefully)
		}
	}
	for _, fn := range m.functions {
		fn.killed = reportedKill(fn.stored)
	}
}

func (m *Manager) adoptWarm(s runner.Survivor) {
	p := m.pools[mirror.Key{Namespace: s.Namespace, Name: s.Environment}]
	if p == nil || p.digest != s.Digest {
		m.retire(m.enrol(s.Instance, formerPool(s), s.Started), inHaste)
		return
	}
	p.spares, p.proven = append(p.spares, m.enrol(s.Instance, p, s.Started)), s.Started
}

func (m *Manager) adoptSpecialized(s runner.Survivor) *instance {
	fn := m.byUID[s.Holds.UID]
	if _, name, isVersion := strings.Cut(s.Holds.Revision, versionMark); isVersion && fn != nil {
		if v := m.families.Family(fn.key).Version(name); v != nil && v.Invalid == nil {
			m.versionOwners[v.UID] = fn.key
			fn = m.lessor(v.UID)
		}
	}
	if fn == nil {
		key := mirror.Key{Namespace: s.Namespace, Name: s.Holds.Function}
		fn = &function{key: key, plan: plan{object: &types.Function{}}, tally: &tally{}, deleted: true}
	}
	if m.servedLast(fn, s.Holds.Revision) {
		fn.revision = s.Holds.Revision // Only its pods have the values of secrets that it was started with. The present ones are tried first.
		m.replan(fn)
	}
	p := fn.pool
	if p == nil {
		p = formerPool(s)
	} else if s.Holds.Revision == fn.revision {
		p.proven = s.Started
	}
	inst := m.enrol(s.Instance, p, s.Started)
	inst.state, inst.fn, inst.revision, inst.loaded, inst.lastUsed = ready, fn, s.Holds.Revision, s.Started, time.Now()
	inst.sensitive = fn.configuration.Sensitive
	fn.instances = append(fn.instances, inst)
	return inst
}

// servedLast reports whether a revision that this manager would not start is the one that the status has for the version that serves.
func (m *Manager) servedLast(fn *function, revision string) bool {
	if fn.revision == "" || fn.revision == revision || fn.version != nil {
		return false
	}
	serving := &fn.stored.Status.Serving
	return serving.Revision == revision && serving.Version == m.servingVersion(fn)
}

// formerPool stands for a pool that no longer exists.
func formerPool(s runner.Survivor) *pool {
	return &pool{key: mirror.Key{Namespace: s.Namespace, Name: s.Environment}}
}

func (m *Manager) standIn(r *router, inst *instance) {
	m.record(r, inst, m.newLeaseID(inst), 0).standIn = true
}

// awaitAnyRouter is for when nobody has said which routers there are. They all get a lease period to report.
// If one may be missing then, so may its leases: an instance is kept only if all its slots are known of.
func (m *Manager) awaitAnyRouter(instances map[string]*instance) {
	anyone := newRouter("")
	for _, inst := range instances {
		m.standIn(anyone, inst)
	}
	time.AfterFunc(lease.Period, func() {
		m.event(func() {
			complete := m.allRoutersHaveReported()
			for _, l := range anyone.loans {
				if inst := l.instance; complete || inst.inherited >= inst.fn.object.Spec.SlotsPerInstance() {
					m.settle(l)
				} else {
					m.lapse(l)
				}
			}
			m.announceRoster()
		})
	})
}

// allRoutersHaveReported goes by the rosters that they have from the previous leader. With none, it cannot tell.
func (m *Manager) allRoutersHaveReported() bool {
	expected := sets.New[string]()
	for _, r := range m.routers {
		expected.Insert(r.remembers...)
	}
	return expected.Len() > 0 && sets.KeySet(m.routers).IsSuperset(expected)
}

// honour records the leases that a router has from an earlier pool manager, and recalls those that
// it cannot keep.
func (m *Manager) honour(r *router, grants []lease.Grant) {
	byName := map[string]*instance{}
	for inst := range m.instances {
		byName[inst.Name()] = inst
	}
	for _, g := range grants {
		inst := byName[g.Instance]
		if inst == nil || inst.state != ready && inst.state != draining || inst.fn == nil {
			r.send(lease.Message{Recall: g.Lease})
			continue
		}
		l := m.record(r, inst, g.Lease, g.Slots)
		inst.inherited += g.Slots
		l.overflow = inst.lent() > inst.fn.object.Spec.SlotsPerInstance()
		if inst.state == draining || l.overflow && !inst.fn.overflows() {
			l.recall()
		}
	}
}

// stepDown forgets all instances and routers, which go on serving with the leases that they hold.
func (m *Manager) stepDown() handover {
	told := handover{Version: handoverVersion, Routers: map[string][]string{}}
	for id, r := range m.routers {
		told.Routers[id] = nil
		m.dismiss(r)
	}
	for inst := range m.instances {
		if inst.state > ready {
			told.Retired = append(told.Retired, inst.Name())
		}
		for _, l := range inst.loans {
			told.Routers[l.router.id] = append(told.Routers[l.router.id], inst.Name())
		}
		inst.state, inst.loans, inst.pool.spares = handedOver, nil, nil
	}
	m.instances.Clear()
	for _, fn := range m.byUID { // What serves by the next term is for the store to say.
		if fn.instances = nil; fn.trial != nil {
			fn.trial.instances = nil
		}
		m.forget(fn)
	}
	for key, fn := range m.functions {
		fresh := &function{key: key, uid: fn.uid, stored: fn.stored, tally: fn.tally}
		m.functions[key], m.byUID[fn.uid] = fresh, fresh
	}
	m.trials = trials{}
	m.inOffice = make(chan struct{})
	if _, unsure := told.Routers[""]; unsure { // This leader was itself still waiting for any router.
		return handover{}
	}
	return told
}
