package main

import (
	"context"
	cryptorand "crypto/rand"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	fission "example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/types"
)

const namespace = "default"

// soak is one run on one platform.
type soak struct {
	options
	platform  platform
	functions functions
	ledger    *ledger
	verdict   *verdict
	witness   *witness
	backlog   backlog

	http      *http.Client
	api       *rest.Client
	resources *fission.Client
	clients   []client
	// audits read back what the clients have had acknowledged.
	audits []func()

	// topic is also in every unique name, since a cluster's broker may hold the work of earlier runs.
	topic  string
	serial atomic.Int64
	// streams counts the random streams that have been drawn from the seed.
	streams uint64
}

func (s *soak) unique() string { return fmt.Sprint(s.topic, "-", s.serial.Add(1)) }

func (s *soak) newJob(way string, fn function) string { return job(way, fn, s.unique()) }

func (s *soak) everyRouter() (all []part) {
	for i := range s.platform.routers() {
		all = append(all, router(i))
	}
	return all
}

func (s *soak) newRandom() *rand.Rand {
	s.streams++
	return rand.New(rand.NewPCG(s.seed, s.streams))
}

// run soaks a platform, stops it, and prints the report.
func run(ctx context.Context, p platform, o options) error {
	s, err := newSoak(p, o)
	if err != nil {
		return errors.Join(err, p.stop())
	}
	err = errors.Join(s.play(ctx), p.stop(), s.witness.server.Close())
	s.ledger.judge(s.verdict, s.witness.ranOn)
	succeeded, failed := s.ledger.counts()
	report, breached := s.verdict.report()
	s.log.Printf("%d requests were acknowledged, and %d failed\n%s", succeeded, failed, report)
	return errors.Join(err, breached)
}

func newSoak(p platform, o options) (s *soak, err error) {
	s = &soak{
		options: o, platform: p, functions: newFunctions(), ledger: newLedger(), verdict: newVerdict(),
		topic: strings.ToLower(cryptorand.Text()[:6]),
		http:  &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 32, IdleConnTimeout: time.Second}, Timeout: patience},
	}
	if s.api, err = rest.New(p.client().APIServer, p.client().Token); err != nil {
		return nil, err
	}
	s.resources = fission.Over(s.api)
	resources, archives, deploys := s.resourceWriter(), s.archiveWriter(), &deployer{soak: s}
	s.clients = append(s.callers(), resources.client(), archives.client(), deploys.client(), s.publisher())
	s.audits = []func(){resources.audit, archives.audit, deploys.audit}
	for via := range p.routers() {
		s.clients = append(s.clients, s.asynchronousCaller(via))
	}
	for _, c := range s.clients {
		s.ledger.expect(c.name)
	}
	for _, way := range []string{byMessage, byQueue, byTimer} {
		s.ledger.expect(way)
	}
	s.witness, err = startWitness(p.host(), s.functions, s.ledger, s.verdict)
	return s, err
}

// play has three spells of work: one with no faults, which sets the levels, then the storm, then the drizzle.
func (s *soak) play(ctx context.Context) error {
	if err := eventually(ctx, patience, s.health); err != nil {
		return err
	}
	empty, err := s.readLevels()
	if err != nil {
		return err
	}
	if err := s.deployAll(); err != nil {
		return err
	}
	faults := dealer{s, s.newRandom()}
	calm := func() []fault { return []fault{{"no fault", func(context.Context) error { return nil }}} }
	if err := s.spell(ctx, 0, calm); err != nil {
		return err
	}
	atFirst, err := s.readLevels()
	if err != nil {
		return err
	}
	if err := s.spell(ctx, s.duration*3/4, faults.storm); err != nil {
		return err
	}
	afterStorm, err := s.readLevels()
	if err != nil {
		return err
	}
	if err := s.spell(ctx, s.duration/4, faults.drizzle); err != nil {
		return err
	}
	if err := s.auditBacklog(ctx); err != nil {
		return err
	}
	for _, audit := range s.audits {
		audit()
	}
	s.log.Print("levels since before the first fault:")
	if err := s.auditLevels(ctx, atFirst, handleGauges(pooledConnections)...); err != nil {
		return err
	}
	s.log.Print("levels since the last kill of a role:")
	if err := s.auditLevels(ctx, afterStorm, memoryGauges()...); err != nil {
		return err
	}
	if err := s.auditLeftovers(ctx); err != nil || s.duration < thoroughRun {
		return err
	}
	s.api.Close()
	s.log.Print("levels since before anything was deployed:")
	return s.auditLevels(ctx, empty, handleGauges(lastingConnections)...)
}

// spell has the clients work through rounds of faults. It finishes the first round, however long that takes.
func (s *soak) spell(ctx context.Context, length time.Duration, deal func() []fault) error {
	var clients sync.WaitGroup
	working, stop := context.WithCancel(ctx)
	defer s.api.Close()
	defer s.http.CloseIdleConnections()
	defer clients.Wait()
	defer stop()
	for _, c := range s.clients {
		random := s.newRandom()
		clients.Go(func() { c.work(working, random) })
	}
	if err := s.awaitRecovery(ctx); err != nil {
		return fmt.Errorf("the platform does not work: %w", err)
	}
	lulls := s.newRandom()
	for end, round := time.Now().Add(length), 0; ; round++ {
		for _, f := range deal() {
			if round > 0 && time.Now().After(end) {
				return nil
			}
			if err := s.endure(ctx, f); err != nil {
				return fmt.Errorf("%s: %w", f.name, err)
			}
			if !pause(ctx, between(lulls, 200*time.Millisecond, time.Second)) {
				return context.Cause(ctx)
			}
		}
	}
}

func (s *soak) endure(ctx context.Context, f fault) error {
	s.log.Print(f.name)
	began := time.Now()
	_, failedBefore := s.ledger.counts()
	if err := f.make(ctx); err != nil {
		return err
	}
	if err := s.awaitRecovery(ctx); err != nil {
		return fmt.Errorf("the platform has not recovered: %w", err)
	}
	s.ledger.closeAll()
	_, failed := s.ledger.counts()
	s.log.Printf("  all works after %.1fs; %d requests failed", time.Since(began).Seconds(), failed-failedBefore)
	return nil
}

// awaitRecovery returns once the platform says that it is well, and after that every client has succeeded.
func (s *soak) awaitRecovery(ctx context.Context) error {
	if err := eventually(ctx, patience, s.health); err != nil {
		return err
	}
	since := time.Now()
	return eventually(ctx, patience, func() error { return s.ledger.allWorking(since) })
}

func (s *soak) health() error {
	for _, p := range s.platform.processes() {
		if _, err := s.fetch(p.internal + "/readyz"); err != nil {
			return fmt.Errorf("%s is not ready: %w", p.name, err)
		}
	}
	now, err := s.readLevels()
	for _, p := range s.platform.processes() {
		connected, routers := now[p.name]["fission_poolmgr_routers"], len(s.platform.routers())
		if err == nil && p.has(poolManager) && int(connected) != routers {
			err = fmt.Errorf("%.0f of %d routers are connected to the pool manager", connected, routers)
		}
	}
	return err
}

// auditLeftovers deletes all that runs, after which nothing of it may remain.
func (s *soak) auditLeftovers(ctx context.Context) error {
	if err := errors.Join(
		deleteWhere(s, func(*types.TimeTrigger) bool { return true }),
		deleteWhere(s, func(*types.MessageQueueTrigger) bool { return true }),
		s.deleteFunctions(""),
		deleteWhere(s, func(*types.Environment) bool { return true }),
	); err != nil {
		return err
	}
	var found map[check][]string
	_ = eventually(ctx, settlingTime, func() error { // What remains is judged below.
		found = s.platform.leftovers()
		for _, left := range found {
			if len(left) > 0 {
				return errors.New(left[0])
			}
		}
		return nil
	})
	for c, left := range found {
		s.verdict.judge(c, len(left) == 0, "%d in all, such as %s", len(left), strings.Join(left[:min(len(left), 3)], ", "))
	}
	return context.Cause(ctx)
}
