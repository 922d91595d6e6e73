package main

import (
	"net"
	"sync"
	"sync/atomic"
)

// link carries a router's connections to the pool manager, and can be cut.
type link struct {
	listener net.Listener
	target   string

	mu            sync.Mutex
	severed, mute bool
	open          map[*strand]struct{}
}

// strand is one connection. Once it is lost, it swallows what either end sends, and tells neither of the other's end.
type strand struct {
	near net.Conn
	lost atomic.Bool
}

func newLink(host, target string) (*link, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		return nil, err
	}
	l := &link{listener: listener, target: target, open: map[*strand]struct{}{}}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go l.carry(&strand{near: conn})
		}
	}()
	return l, nil
}

func (l *link) carry(s *strand) {
	defer s.near.Close()
	l.mu.Lock()
	l.open[s] = struct{}{}
	l.affect(s)
	l.mu.Unlock()
	defer func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.open, s)
	}()
	far, err := net.Dial("tcp", l.target)
	if err != nil {
		return
	}
	defer far.Close()
	var back sync.WaitGroup
	back.Go(func() { s.pass(far, s.near) })
	s.pass(s.near, far)
	back.Wait()
}

func (s *strand) pass(from, to net.Conn) {
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		if s.lost.Load() && err != nil {
			return
		} else if s.lost.Load() {
			continue
		}
		if _, failed := to.Write(buffer[:n]); failed != nil || err != nil {
			to.Close()
			return
		}
	}
}

func (l *link) affect(s *strand) {
	if l.severed && l.mute {
		s.lost.Store(true)
	} else if l.severed {
		s.near.Close()
	}
}

// cut affects the present connections for good, and new ones until the link is mended.
func (l *link) cut(silently bool) (mend func() error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.severed, l.mute = true, silently
	for s := range l.open {
		l.affect(s)
	}
	return func() error {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.severed = false
		return nil
	}
}
