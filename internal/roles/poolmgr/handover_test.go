package poolmgr

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/lease"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/runner"
	"example.com/fission-bundle/internal/store/sqlite"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

// node is a runner whose instances outlive their manager, as pods do.
type node struct {
	runner.Runner
	mu      sync.Mutex
	custody context.Context
	started int
	loaded  map[string]runner.Content
}

func (n *node) Adopt(ctx context.Context) (survivors []runner.Survivor, _ error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.custody = ctx
	for name, holds := range n.loaded {
		survivors = append(survivors, runner.Survivor{Instance: n.pod(name), Namespace: "default", Environment: "env", Holds: holds})
	}
	return survivors, nil
}

func (n *node) Start(context.Context, runner.Template, func(error)) (runner.Instance, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.started++
	return n.pod(fmt.Sprint("pod-", n.started)), nil
}

func (n *node) pod(name string) *pod {
	p := &pod{node: n, name: name}
	p.alive, p.end = context.WithCancel(n.custody)
	return p
}

func (n *node) runs(name string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.loaded[name].UID != ""
}

func (*node) Check(context.Context, runner.Template) error     { return nil }
func (*node) Tailors(*types.Function, *types.Environment) bool { return false }
func (*node) Caveats(runner.Template) []metav1.Condition       { return nil }
func (*node) Ignored(*types.Environment) map[string]bool       { return nil }
func (*node) IgnoredOf(*types.Function) map[string]bool        { return nil }

type pod struct {
	runner.Instance
	node  *node
	name  string
	alive context.Context
	end   func()
}

func (p *pod) Specialize(_ context.Context, s runner.Specialization) error {
	p.node.mu.Lock()
	defer p.node.mu.Unlock()
	p.node.loaded[p.name] = s.Content()
	return nil
}

func (p *pod) Kill() {
	p.node.mu.Lock()
	defer p.node.mu.Unlock()
	delete(p.node.loaded, p.name)
	p.end()
}

func (p *pod) Name() string              { return p.name }
func (p *pod) Endpoint() runner.Endpoint { return runner.Endpoint{} }
func (p *pod) Terminate(time.Duration)   { p.Kill() }
func (p *pod) AwaitNotice() bool         { return p.Wait() == nil }
func (p *pod) Wait() error               { <-p.alive.Done(); return p.alive.Err() }

// borrower is a router's side of the protocol. It keeps its leases busy until they are recalled.
type borrower struct {
	id     string
	mu     sync.Mutex
	conn   lease.Conn
	leases map[lease.ID]lease.Grant
	roster []string
}

func (b *borrower) connect(m *Manager) {
	near, far := lease.Pipe()
	go m.Serve(far)
	b.mu.Lock()
	defer b.mu.Unlock()
	hello := &lease.Hello{Router: b.id, Roster: b.roster}
	for _, grant := range b.leases {
		hello.Leases = append(hello.Leases, grant)
	}
	b.conn = near
	near.Send(lease.Message{Hello: hello})
	go func() {
		beats := time.AfterFunc(0, func() {})
		defer func() { beats.Stop() }()
		for message, err := near.Receive(); err == nil; message, err = near.Receive() {
			if b.take(message); message.Welcome || message.Heard != 0 {
				beats = time.AfterFunc(lease.Heartbeat, func() { near.Send(lease.Message{Report: &lease.Report{Sent: 1}}) })
			}
		}
	}()
}

func (b *borrower) take(message lease.Message) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case message.Grant != nil:
		b.leases[message.Grant.Lease] = *message.Grant
	case message.Recall != "":
		delete(b.leases, message.Recall)
		b.conn.Send(lease.Message{Return: &lease.Use{Lease: message.Recall}})
	case message.Roster != nil:
		b.roster = message.Roster
	}
}

func (b *borrower) want(function k8stypes.UID, slots int) {
	b.conn.Send(lease.Message{Want: &lease.Want{Function: function, Slots: slots}})
	time.Sleep(time.Second)
}

// slots are those that it holds, by instance.
func (b *borrower) slots() map[string]int {
	b.mu.Lock()
	defer b.mu.Unlock()
	held := map[string]int{}
	for _, grant := range b.leases {
		held[grant.Instance] += grant.Slots
	}
	return held
}

// leadUntilCrash runs a manager that leaves its successor no note.
func leadUntilCrash(t *testing.T, resources *client.Client, n *node) (m *Manager, crash func()) {
	log := slog.New(slog.DiscardHandler)
	followed := mirror.New(resources, log)
	m = New(Config{Mirror: followed, Runner: n, MaxInstances: 10, MaxStarting: 1, Log: log,
		Campaign: func(ctx context.Context, lead func(context.Context, []byte) []byte) { lead(ctx, nil) }})
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { testkit.Must(t, followed.Run(ctx)) })
	running.Go(func() { testkit.Must(t, m.Run(ctx, func() {})) })
	return m, func() {
		cancel()
		running.Wait()
	}
}

func storeFunction(t *testing.T, slots int) (*client.Client, *types.Function) {
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "resources.db"))
	testkit.Must(t, err)
	t.Cleanup(func() { testkit.Must(t, store.Close()) })
	resources := client.Over(store)
	env, pkg, fn := new(types.Environment), new(types.Package), new(types.Function)
	env.Name, env.Spec.Version, env.Spec.Runtime.Image = "env", 3, "node"
	pkg.Name, pkg.Spec.Environment.Name, pkg.Spec.Deployment = "pkg", "env", types.Archive{Type: types.ArchiveLiteral, Literal: []byte("code")}
	fn.Name, fn.Spec.Environment.Name, fn.Spec.Package.PackageRef.Name = "fn", "env", "pkg"
	fn.Spec.RequestsPerPod, fn.Spec.Concurrency = slots, 1
	_, err = resources.Environments("").Create(t.Context(), env)
	testkit.Must(t, err)
	_, err = resources.Packages("").Create(t.Context(), pkg)
	testkit.Must(t, err)
	fn, err = resources.Functions("").Create(t.Context(), fn)
	testkit.Must(t, err)
	return resources, fn
}

func TestAfterACrashNoSlotIsLentThatASilentRouterMayHold(t *testing.T) {
	for name, test := range map[string]struct {
		// Before the crash, the first router wants so many of an instance's two slots, and the second so many.
		first, second int
		// The second may be cut off, and the first may be replaced.
		secondReturns, firstIsNew bool
		kept                      bool
	}{
		"both return":                                   {1, 1, true, false, true},
		"both return, and a slot was free":              {1, 0, true, false, true},
		"one with a slot is silent":                     {1, 1, false, false, false},
		"one is silent, and the other has all slots":    {2, 0, false, false, true},
		"one is silent, and no other knows that it was": {0, 1, false, true, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				resources, fn := storeFunction(t, 2)
				n := &node{loaded: map[string]runner.Content{}}
				newBorrower := func(id string) *borrower { return &borrower{id: id, leases: map[lease.ID]lease.Grant{}} }
				first, second := newBorrower("first"), newBorrower("second")
				m, crash := leadUntilCrash(t, resources, n)
				first.connect(m)
				second.connect(m)
				time.Sleep(time.Second)
				first.want(fn.UID, test.first)
				second.want(fn.UID, test.second)
				testkit.Same(t, "the slots before the crash", []int{first.slots()["pod-1"], second.slots()["pod-1"]}, []int{test.first, test.second})
				crash()

				m, crash = leadUntilCrash(t, resources, n)
				defer crash()
				if test.firstIsNew {
					first = newBorrower("third")
				}
				if first.connect(m); test.secondReturns {
					second.connect(m)
				}
				first.want(fn.UID, 2)
				time.Sleep(lease.Period)
				if held := first.slots()["pod-1"] + second.slots()["pod-1"]; held > 2 || len(first.slots()) != 1 {
					t.Errorf("the routers hold %v and %v", first.slots(), second.slots())
				}
				testkit.Same(t, "whether the instance is still lent", first.slots()["pod-1"] > 0, test.kept)
				testkit.Same(t, "whether it runs while a silent router may use it", n.runs("pod-1"), true)
				time.Sleep(fn.Spec.Timeout())
				testkit.Same(t, "whether it runs after the function's timeout", n.runs("pod-1"), test.kept)
			})
		})
	}
}
