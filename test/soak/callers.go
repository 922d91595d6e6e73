package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"
)

// client is a user of the platform, who takes one step after another.
type client struct {
	name string
	// pace is the mean pause between steps.
	pace time.Duration
	// step reports whether it was acknowledged.
	step func(*rand.Rand) bool
}

func (c client) work(ctx context.Context, random *rand.Rand) {
	for rest := time.Duration(0); pause(ctx, rest); {
		if rest = between(random, 0, 2*c.pace); !c.step(random) {
			rest += 100 * time.Millisecond
		}
	}
}

func between(random *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(random.Int64N(int64(most-least)+1))
}

// refusal is a reply with another status than was hoped for.
type refusal struct {
	status int
	body   string
}

func (r refusal) Error() string { return fmt.Sprintf("status %d: %.300s", r.status, r.body) }

// post is never repeated by net/http, since it has no idempotency key.
func (s *soak) post(url, body string, header http.Header, wanted int, result any) error {
	request, err := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = header
	request.Header.Set("Content-Type", "text/plain")
	reply, err := s.http.Do(request)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	if err != nil {
		return err
	} else if reply.StatusCode != wanted {
		return refusal{reply.StatusCode, string(text)}
	}
	return json.Unmarshal(text, result)
}

// call makes a synchronous call through a router, and returns the version that has answered.
func (s *soak) call(client string, via int, fn function, needs ...part) (version int, answered bool) {
	sent := s.newJob(byCall, fn)
	var answer struct {
		Function, Job string
		Version       int
	}
	answered = s.ledger.attempt(request{client: client, needs: needs, function: fn.name, id: sent}, func() error {
		return s.post(s.platform.routers()[via]+"/"+fn.name, sent, http.Header{}, http.StatusOK, &answer)
	})
	if answered {
		s.verdict.judge(rightFunction, answer.Function == fn.name && answer.Job == sent, "%q got the answer of %s to %q", sent, answer.Function, answer.Job)
	}
	return answer.Version, answered
}

// callers need only their router and an instance: no other fault may fail a call.
func (s *soak) callers() (all []client) {
	routers := len(s.platform.routers())
	for _, crowd := range []struct {
		fn      function
		callers int
	}{{s.functions.single, 4}, {s.functions.shared, 4}, {s.functions.rolling, 2}} {
		for i := range crowd.callers {
			via := i % routers
			name := fmt.Sprintf("call of %s through %s", crowd.fn.name, router(via))
			all = append(all, client{name, 5 * time.Millisecond, func(*rand.Rand) bool {
				_, answered := s.call(name, via, crowd.fn, router(via), instances)
				return answered
			}})
		}
	}
	return all
}
