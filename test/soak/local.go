package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/test/internal/harness"
)

// local is a platform on this machine.
type local struct {
	options
	// address is a loopback address of the platform's own, so nothing takes a port while its process restarts.
	address string
	// port is the last that was given out. They are below those that the kernel picks.
	port int

	// members are in the order of their first start. The first has the apiserver.
	members []*member
	user    harness.Client
	urls    []string
	links   []*link
	// offspring are all the processes that members are known to have started.
	offspring map[processID]string
}

// member is a process, with what it takes to start it again.
type member struct {
	process
	flags  []string
	bundle *harness.Bundle
}

func newLocal(o options, layout int) (*local, error) {
	if _, err := exec.LookPath("node"); err != nil {
		return nil, errors.New("the soak's functions need Node.js; install it")
	}
	pid := os.Getpid() // It has at most 22 bits.
	l := &local{options: o, address: net.IPv4(127, byte(64+pid>>16), byte(pid>>8), byte(pid)).String(), port: 20000 + 100*layout, offspring: map[processID]string{}}
	return l, os.Mkdir(l.temporaryDir(), 0o700)
}

func (l *local) temporaryDir() string       { return filepath.Join(l.dir, "tmp") }
func (l *local) dataDir(name string) string { return filepath.Join(l.dir, name) }

func (l *local) newAddress() string {
	l.port++
	return fmt.Sprint(l.address, ":", l.port)
}

func (l *local) add(name, internal string, parts []part, flags ...string) {
	l.members = append(l.members, &member{process: process{name, parts, "http://" + internal}, flags: append(flags, "--internal-addr", internal)})
}

func startTogether(o options) (platform, error) {
	l, err := newLocal(o, 0)
	if err != nil {
		return nil, err
	}
	public := l.newAddress()
	l.urls = []string{"http://" + public}
	l.add("bundle", l.newAddress(), []part{apiserver, store, storage, poolManager, instances, router(0)}, "--apiserver-addr", l.newAddress(), "--router-addr", public)
	return l, l.open()
}

// startApart has two routers, and two processes for triggers, each of which calls its own router.
func startApart(o options) (platform, error) {
	l, err := newLocal(o, 1)
	if err != nil {
		return nil, err
	}
	api, depot, manager := l.newAddress(), l.newAddress(), l.newAddress()
	join := func(flags ...string) []string {
		return append(flags, "--apiserver-url", api, "--token-file", filepath.Join(l.dataDir("apiserver"), "role-token"))
	}
	l.add("apiserver", l.newAddress(), []part{apiserver, store}, "--apiserver", "--apiserver-addr", api, "--poolmgr-url", manager, "--storage-url", depot)
	l.add("storage", depot, []part{storage}, join("--storage")...)
	l.add("poolmgr", manager, []part{poolManager, instances}, join("--poolmgr", "--buildermgr", "--storage-url", depot)...)
	for i := range 2 {
		link, err := newLink(l.address, manager)
		if err != nil {
			return nil, errors.Join(err, l.stop())
		}
		public, internal := l.newAddress(), l.newAddress()
		l.links, l.urls = append(l.links, link), append(l.urls, "http://"+public)
		l.add(string(router(i)), internal, []part{router(i)},
			join("--router", "--router-addr", public, "--poolmgr-url", link.listener.Addr().String(), "--storage-url", depot)...)
		l.add(fmt.Sprint("triggers-", i+1), l.newAddress(), nil, join("--timer", "--mqt", "--router-url", internal, "--storage-url", depot)...)
	}
	return l, l.open()
}

func (l *local) open() error {
	for _, m := range l.members {
		if err := l.start(m); err != nil {
			return errors.Join(err, l.stop())
		}
	}
	l.user = l.members[0].bundle.Client
	return nil
}

func (l *local) start(m *member) (err error) {
	m.bundle, err = harness.StartWith(func(cmd *exec.Cmd) {
		cmd.Env = append(cmd.Env, "TMPDIR="+l.temporaryDir())
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for the soak, which then stops them in order.
	}, l.bin, l.dataDir(m.name), m.flags...)
	return err
}

func (l *local) client() *harness.Client { return &l.user }
func (l *local) routers() []string       { return l.urls }
func (l *local) host() string            { return l.address }

func (l *local) processes() (all []process) {
	for _, m := range l.members {
		all = append(all, m.process)
	}
	return all
}

func (l *local) member(p process) *member {
	return l.members[slices.IndexFunc(l.members, func(m *member) bool { return m.name == p.name })]
}

func (l *local) signal(p process, signal syscall.Signal) error {
	return l.member(p).bundle.Process.Signal(signal)
}

// restart starts them all at once, as a machine does when it boots.
func (l *local) restart(_ context.Context, victims ...process) error {
	l.noteOffspring()
	for _, p := range victims {
		if err := l.signal(p, syscall.SIGKILL); err != nil {
			return fmt.Errorf("%s had ended unasked: %w", p.name, err)
		}
	}
	var starting sync.WaitGroup
	failures := make([]error, len(victims))
	for i, p := range victims {
		starting.Go(func() {
			l.member(p).bundle.Kill()
			failures[i] = l.start(l.member(p))
		})
	}
	starting.Wait()
	return errors.Join(failures...)
}

func (l *local) killInstance(victim wire.Instance) error {
	l.noteOffspring()
	for id := range l.offspring {
		if id.pid == victim.PID && id.isRunning() {
			return syscall.Kill(victim.PID, syscall.SIGKILL)
		}
	}
	return fmt.Errorf("instance %s is listed as process %d, which the platform does not run", victim.Name, victim.PID)
}

func (l *local) cut(router int, silently bool) (func() error, error) {
	return l.links[router].cut(silently), nil
}

func (l *local) stop() (err error) {
	for _, m := range slices.Backward(l.members) {
		if m.bundle != nil {
			err = errors.Join(err, m.bundle.Stop())
		}
	}
	for id := range l.offspring { // The report has any that a broken platform leaves.
		if id.isRunning() {
			_ = syscall.Kill(id.pid, syscall.SIGKILL) // It may have ended meanwhile.
		}
	}
	for _, link := range l.links {
		link.listener.Close()
	}
	return err
}
