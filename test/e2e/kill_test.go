package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
)

// deployRelay creates the function relay, for which the test answers. Its messages must be text/plain.
func (p *platform) deployRelay(answer func(header http.Header, body string) (status int, reply string)) {
	testkit.Need(p.t, "node")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil { // Else its instance has been killed.
			status, reply := answer(r.Header, string(body))
			w.WriteHeader(status)
			fmt.Fprint(w, reply)
		}
	}))
	p.t.Cleanup(server.Close)
	p.fission("env", "create", "--name", "relay", "--image", "node", "--poolsize", "1", "--runtime-env", "RELAY_TO="+server.URL)
	p.fission("fn", "create", "--name", "relay", "--env", "relay", "--code", "testdata/relay.js", "--requestsperpod", "100", "--concurrency", "1")
}

// ledger is what has become of numbered messages.
type ledger struct {
	mu           sync.Mutex
	acknowledged int
	// calls and ids have an entry for each number that the function has seen.
	calls map[int]int
	ids   map[int]string
}

func (l *ledger) counts() (acknowledged, seen int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.acknowledged, len(l.calls)
}

// await fails only when the count stops rising, so a slow machine passes.
func (l *ledger) await(t *testing.T, wanted int) {
	t.Helper()
	for _, last := l.counts(); last < wanted; {
		testkit.Eventually(t, func() error {
			acknowledged, seen := l.counts()
			if seen == last {
				return fmt.Errorf("of %d acknowledged messages, the function has seen %d", acknowledged, seen)
			}
			last = seen
			return nil
		})
	}
}

func TestNoAcknowledgedMessageIsLostToAKill(t *testing.T) {
	t.Parallel()
	const total, publishers, concurrency, failEvery, backlog = 10_000, 8, 16, 100, 500

	// Each of the two processes must know the other's address when it starts.
	free, err := net.Listen("tcp", "127.0.0.1:0")
	testkit.Must(t, err)
	storageAddr, bundleDir, storageDir := free.Addr().String(), newDataDir(t), newDataDir(t)
	roles := []string{"--apiserver", "--router", "--poolmgr", "--mqt", "--storage-url", storageAddr}
	p := startBundle(t, bundleDir, roles...)
	testkit.Must(t, free.Close())
	startStorage := func() *platform {
		return startBundle(t, storageDir, "--storage", "--internal-addr", storageAddr, "--apiserver-url", p.APIServer, "--token-file", filepath.Join(bundleDir, "role-token"))
	}
	storage := startStorage()

	l := &ledger{calls: map[int]int{}, ids: map[int]string{}}
	var pause sync.RWMutex
	p.deployRelay(func(header http.Header, body string) (int, string) {
		pause.RLock()
		defer pause.RUnlock()
		number, err := strconv.Atoi(body)
		id := header.Get(wire.HeaderDeliveryID)
		l.mu.Lock()
		defer l.mu.Unlock()
		if earlier := l.ids[number]; err != nil || number < 1 || number > total || earlier != "" && earlier != id {
			t.Errorf("message %q came as %q, and before as %q", body, id, earlier)
		}
		l.ids[number] = id
		if l.calls[number]++; number%failEvery == 0 {
			return http.StatusInternalServerError, ""
		}
		return http.StatusOK, ""
	})
	p.fission("mqt", "create", "--name", "numbers", "--function", "relay", "--topic", "numbers", "--maxretries", "1", "--concurrency", strconv.Itoa(concurrency))

	// Publishers never get far ahead of the function, so that each kill finds both at work.
	var publishing sync.WaitGroup
	var next, repeated atomic.Int64
	t.Cleanup(publishing.Wait)
	for range publishers {
		publish := p.Publisher("numbers")
		publishing.Go(func() {
			for number := int(next.Add(1)); number <= total && t.Context().Err() == nil; {
				if _, seen := l.counts(); number > seen+2*backlog {
					time.Sleep(10 * time.Millisecond)
				} else if publish(strconv.Itoa(number)) != nil {
					repeated.Add(1)
					time.Sleep(50 * time.Millisecond)
				} else {
					l.mu.Lock()
					l.acknowledged++
					l.mu.Unlock()
					number = int(next.Add(1))
				}
			}
		})
	}
	kill := func(name string, victim *platform, after int) {
		l.await(t, after)
		func() { // Leave it a backlog that only the broker has.
			pause.Lock()
			defer pause.Unlock()
			_, seen := l.counts()
			testkit.Eventually(t, func() error {
				if acknowledged, _ := l.counts(); acknowledged < seen+backlog {
					return fmt.Errorf("only %d messages are acknowledged", acknowledged)
				}
				return nil
			})
			after = seen + 2*concurrency
		}()
		l.await(t, after)
		victim.Kill()
		acknowledged, seen := l.counts()
		t.Logf("killed the %s with %d messages acknowledged and %d seen", name, acknowledged, seen)
		if acknowledged == total {
			t.Fatal("the kill came too late")
		}
	}
	kill("broker", storage, total/4)
	startStorage()
	kill("bundle", p, total/2)
	p = startBundle(t, bundleDir, append(roles, "--apiserver-addr", strings.TrimPrefix(p.APIServer, "http://"))...)
	l.await(t, total)
	publishing.Wait()
	testkit.Eventually(t, func() error {
		depth, err := p.Depth("numbers")
		if depth > 0 {
			return fmt.Errorf("%d messages are not finished", depth)
		}
		return err
	})

	var letters wire.DeadLetters
	var dead, failing []int
	testkit.Must(t, p.Get(wire.DeadLettersPath, url.Values{"namespace": {"default"}, "limit": {strconv.Itoa(wire.MaxLetterPage)}}, &letters))
	for _, letter := range letters.Items {
		testkit.Must(t, p.Get(wire.DeadLettersPath+"/"+letter.ID, nil, &letter))
		number, _ := strconv.Atoi(letter.Request.Text) // No message has the number zero.
		dead = append(dead, number)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	duplicates := 0
	for number := 1; number <= total; number++ {
		due := 1
		if number%failEvery == 0 {
			due, failing = 2, append(failing, number)
		}
		if duplicates += l.calls[number] - due; l.calls[number] < due {
			t.Errorf("message %d had %d calls, not %d", number, l.calls[number], due)
		}
	}
	slices.Sort(dead)
	testkit.Same(t, "the dead letters", dead, failing)
	t.Logf("%d acknowledged: %d handled, %d dead letters, %d duplicate calls; %d publications were repeated",
		l.acknowledged, total-len(dead), len(dead), duplicates, repeated.Load())
}
