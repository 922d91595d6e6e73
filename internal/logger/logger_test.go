package logger

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/internal/capture"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
)

func inBothFormats(t *testing.T, test func(t *testing.T, p *pod)) {
	for name, newPod := range map[string]func(*node, string) *pod{"CRI": (*node).pod, "Docker": (*node).dockerPod} {
		t.Run(name, func(t *testing.T) { test(t, newPod(newNode(t), "hello")) })
	}
}

func TestALineKnowsWhereItCameFrom(t *testing.T) {
	inBothFormats(t, func(t *testing.T, p *pod) {
		printed := p.tick()
		p.write(wire.Stderr, string(capture.Marker{Time: printed, Lines: 1, RequestID: "call"}.AppendTo(nil)))
		p.write(wire.Stderr, "oh dear\n")
		p.start()
		p.await("stderr: oh dear")
		testkit.Same(t, "the line", p.store.of("hello"), []wire.LogLine{{
			Time: printed, Namespace: "default", Function: "hello", FunctionUID: "hello-uid", Instance: "hello", Container: "node",
			Stream: wire.Stderr, RequestID: "call", Message: "oh dear",
		}})
	})
}

func TestAWarmPodsLogBeginsWhenItIsGivenAFunction(t *testing.T) {
	n := newNode(t)
	n.start()
	p := n.warmPod("default", "warm")
	p.print("listening")
	plate := p.nameplate("hello")
	plate.Since = n.tick()
	p.print("loading") // The fetcher's line may reach its file later.
	p.announce(plate)
	p.await("loading")
}

func TestNoPodCanPrintAsAnothersFunction(t *testing.T) {
	n := newNode(t)
	victim, copycat, forger, turncoat := n.pod("victim"), n.warmPod("default", "copycat"), n.warmPod("default", "forger"), n.pod("turncoat")
	copycat.announce(victim.nameplate("victim"))
	altered := forger.nameplate("forger")
	altered.Function, altered.UID = "victim", "victim-uid"
	forger.announce(altered)
	forger.announce(altered.Sealed("a guess", "default", "forger"))
	turncoat.announce(turncoat.nameplate("victim"))
	for _, p := range []*pod{copycat, forger} {
		p.announce(p.nameplate(p.name))
	}
	pods := []*pod{victim, copycat, forger, turncoat}
	for _, p := range pods {
		p.print("mine")
	}
	n.start()
	for _, p := range pods {
		p.await("mine")
		testkit.Same(t, "the function", p.store.of(p.name)[0].Function, p.name)
	}
}

func TestOnlyTheNamespacesGivenAreServed(t *testing.T) {
	n := newNode(t)
	other, served := n.warmPod("another", "other"), n.pod("served")
	other.announce(other.nameplate("other"))
	other.print("unheard")
	n.start()
	for _, lines := range [][]string{{"one"}, {"one", "two"}} {
		served.print(lines[len(lines)-1])
		served.await(lines...)
	}
	testkit.Same(t, "the other namespace's lines", other.log(), nil)
}

func TestPartsArePutTogether(t *testing.T) {
	inBothFormats(t, func(_ *testing.T, p *pod) {
		p.start()
		part := strings.Repeat("x", 16<<10)
		p.write(wire.Stdout, part)
		p.write(wire.Stderr, "between\n")
		p.await("stderr: between")
		p.stop() // In the middle of a line.
		p.start()
		p.write(wire.Stdout, part)
		p.latestRecord = p.latestRecord.Add(time.Minute) // A full part is continued, however late.
		last := p.record(wire.Stdout, "end\n")
		p.write(wire.Stderr, "again\n")
		p.raw(last[:20])
		testkit.Eventually(p.t, func() error {
			if !slices.Contains(p.log(), "stderr: again") {
				return errors.New("the logger has not come to the half record")
			}
			return nil
		})
		p.raw(last[20:])
		p.await(part+part+"end", "stderr: between", "stderr: again")
	})
}

func TestAPauseEndsALineAtTheSamePlaceInEveryReading(t *testing.T) {
	n := newNode(t)
	n.latestRecord = time.Now().UTC().Add(-linePause)
	p := n.pod("hello")
	p.write(wire.Stdout, "no end")
	n.start()
	p.await("no end")
	n.stop()
	testkit.Must(t, n.checkpoints.remove(p.entry()))
	n.latestRecord = time.Now().UTC()
	p.print("more")
	n.start()
	p.await("no end", "more")
}

func TestBadRecordsAreCountedAndPassed(t *testing.T) {
	n := newNode(t)
	p := n.pod("hello")
	p.print("before")
	p.raw("nonsense\n\n{\"log\": 1}\n2100-01-01T00:00:00Z stdin F a\n2100-01-01T00:00:00Z stdout X a\n9999-01-01T00:00:00Z stdout F a\n\x00\x00")
	p.print("after \xff\x00", "")
	n.start()
	p.await("before", "platform: 6 lines were dropped here, because the container's log file is damaged", `after \xff\x00`, "")
}

func TestAHugeRecordIsCut(t *testing.T) {
	n := newNode(t)
	p := n.pod("hello")
	p.print(strings.Repeat("x", 2*maxRecord), "next")
	n.start()
	testkit.Eventually(t, func() error {
		if log := p.log(); len(log) != 3 || len(log[0]) > maxRecord || !strings.HasPrefix(log[1], "platform: a line was cut") || log[2] != "next" {
			return fmt.Errorf("the log is %.50q", log)
		}
		return nil
	})
}

func TestRotationWithTheLoggerPresentAndAway(t *testing.T) {
	inBothFormats(t, func(t *testing.T, p *pod) {
		p.start()
		p.print("one")
		p.await("one")
		p.print("two")
		p.compress(p.rotate())
		p.print("three")
		p.await("one", "two", "three")
		p.stop()
		p.print("four")
		if p.underDocker() { // Its files move up, compressed or not.
			testkit.Must(t, os.Remove(p.file+".1.gz"))
		}
		p.compress(p.rotate())
		p.print("five")
		repeats := p.store.repeats
		p.start()
		p.await("one", "two", "three", "four", "five")
		p.stop()
		testkit.Same(t, "lines sent again", p.store.repeats, repeats)
	})
}

func TestAFileIsStillReadAfterTheNextHasBegun(t *testing.T) {
	n := newNode(t)
	n.configure = func(l *Logger) { l.settle = time.Hour }
	p := n.pod("hello")
	p.print("one")
	old, late := p.rotate(), p.record(wire.Stdout, "two\n")
	p.print("three")
	n.start()
	p.await("one")
	p.appendTo(old, late)
	p.await("one", "two")
	p.compress(old)
	p.await("one", "two", "three")
}

func TestATruncatedFileIsReadFromItsStart(t *testing.T) {
	n := newNode(t)
	p := n.pod("hello")
	p.print("one")
	n.start()
	p.await("one")
	testkit.Must(t, os.Truncate(p.file, 0))
	p.print("two, which is longer")
	p.await("one", "platform: lines may be missing here, because the container's log file was truncated", "two, which is longer")
}

func TestTheLogSaysWhatWentWhileTheLoggerWasAway(t *testing.T) {
	n := newNode(t)
	rotated, removed := n.pod("rotated"), n.pod("removed")
	n.start()
	since := map[*pod]string{}
	for _, p := range []*pod{rotated, removed} {
		p.print("seen")
		since[p] = "platform: any lines printed after " + n.latestRecord.Format(time.RFC3339Nano)
		p.await("seen")
	}
	n.stop()
	rotated.print("lost")
	testkit.Must(t, os.Remove(rotated.rotate()))
	rotated.print("kept")
	removed.remove()
	n.start()
	rotated.await("seen", since[rotated]+" and before "+n.latestRecord.Format(time.RFC3339Nano)+
		" are lost, because the node rotated its log files while the logger was away", "kept")
	removed.await("seen", since[removed]+" are lost, because the pod was removed while the logger was away")
	removed.awaitFollowed(false)
}

func TestLastWordsOutliveTheirFilesWhileTheStoreIsAway(t *testing.T) {
	n := newNode(t)
	missed := n.store.leave()
	p := n.pod("hello")
	p.print("loading")
	n.start()
	<-missed
	p.write(wire.Stderr, "last words")
	p.remove()
	n.store.intercept(nil)
	p.await("loading", "stderr: last words")
	p.awaitFollowed(false)
}

func TestRemovedFilesAreKeptOnlyUpToALimit(t *testing.T) {
	n := newNode(t)
	var logger *Logger
	n.configure = func(l *Logger) { logger, l.maxKept = l, 1 }
	missed := n.store.leave()
	p := n.pod("hello")
	lines := numbered("line ", batchLines+500)
	p.print(lines...)
	n.start()
	<-missed
	testkit.Must(t, os.Remove(p.rotate()))
	p.print("kept")
	testkit.Eventually(t, func() error {
		if dropped := testutil.ToFloat64(logger.metrics.dropped); dropped != 500 {
			return fmt.Errorf("%v lines have been dropped", dropped)
		}
		return nil
	})
	n.store.intercept(nil)
	p.await(append(lines[:batchLines], "platform: 500 lines were dropped here, because the node removed its log files before the log store had taken them", "kept")...)
}

func TestLinesThatTheStoreRefusesDoNotHoldUpLaterOnes(t *testing.T) {
	n := newNode(t)
	n.store.intercept(func(lines []wire.LogLine) error {
		if lines[0].Message == "bad" {
			return apierrors.NewBadRequest("no")
		}
		return nil
	})
	p := n.pod("hello")
	p.print("bad")
	n.start()
	const note = "platform: 1 line was dropped here, because the log store refused them"
	p.await(note)
	p.print("good")
	p.await(note, "good")
}

func TestFloodsTakeTurnsWithAQuietPod(t *testing.T) {
	const floods, batches = maxBatches + 1, 20
	n := newNode(t)
	for _, name := range numbered("flood", floods) {
		n.pod(name).print(numbered("", batches*batchLines)...)
	}
	quiet := n.pod("quiet")
	quiet.print("a word")
	// The store takes a batch only when it is told to.
	var heard atomic.Bool
	proceed := make(chan struct{})
	defer close(proceed)
	n.store.intercept(func(lines []wire.LogLine) error {
		if len(lines) > batchLines {
			t.Errorf("a batch has %d lines", len(lines))
		}
		heard.CompareAndSwap(false, lines[0].Instance == "quiet")
		<-proceed
		return nil
	})
	n.start()
	quiet.awaitFollowed(true)
	for taken := 0; !heard.Load(); taken++ {
		if taken > floods*batches/2 {
			t.Fatalf("the quiet pod has waited for %d batches", taken)
		}
		testkit.Eventually(t, func() error {
			select {
			case proceed <- struct{}{}:
				return nil
			default:
				return errors.New("no batch has come")
			}
		})
	}
}

func TestACheckpointThatCannotBeUsedCostsNoLine(t *testing.T) {
	n := newNode(t)
	p := n.pod("hello")
	newer := filepath.Join(string(n.checkpoints), p.entry()+".v2.json")
	p.appendTo(newer, "of a later release")
	p.appendTo(n.checkpoints.path(p.entry()), `{"nameplate": {"uid": "torn`)
	p.print("one")
	n.start()
	p.await("one")
	p.remove()
	p.awaitFollowed(false)
	content, err := os.ReadFile(newer)
	testkit.Must(t, err)
	testkit.Same(t, "the newer checkpoint", string(content), "of a later release")
}

func TestADirectoryOutOfReachIsNamedWithItsRemedy(t *testing.T) {
	n := newNode(t)
	p := n.dockerPod("hello")
	_, noLogs := New(Config{Dir: filepath.Join(n.dir, "absent")})
	_, noCheckpoints := New(Config{Dir: n.dir, Checkpoints: p.file})
	testkit.Must(t, os.RemoveAll(n.docker))
	_, noDocker := listFiles(p.path("node"))
	for remedy, err := range map[string]error{"--pod-log-dir": noLogs, "--data-dir": noCheckpoints, "logger.extraHostPaths": noDocker} {
		if !strings.Contains(fmt.Sprint(err), remedy) {
			t.Errorf("want an error that mentions %s, got %v", remedy, err)
		}
	}
}
