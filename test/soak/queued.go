package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/wire"
)

// backlog is the work that the platform has accepted for later.
type backlog struct {
	mu   sync.Mutex
	jobs []accepted
}

type accepted struct {
	job  string
	sent time.Time
	// invocation is empty for a message.
	invocation string
}

// queue sends a job that the platform is to run later.
func (s *soak) queue(r request, way, url string, header http.Header, wanted int) bool {
	job, sent := s.newJob(way, s.functions.worker), time.Now()
	var reply wire.Accepted
	if !s.ledger.attempt(r, func() error { return s.post(url, job, header, wanted, &reply) }) {
		return false
	}
	s.backlog.mu.Lock()
	defer s.backlog.mu.Unlock()
	s.backlog.jobs = append(s.backlog.jobs, accepted{job, sent, reply.ID})
	return true
}

func (s *soak) publisher() client {
	r, target := request{client: "publication", needs: []part{apiserver, store, storage}}, s.platform.client()
	return client{r.client, 50 * time.Millisecond, func(*rand.Rand) bool {
		return s.queue(r, byMessage, target.APIServer+wire.TopicPath(s.topic), http.Header{"Authorization": {"Bearer " + target.Token}}, http.StatusOK)
	}}
}

func (s *soak) asynchronousCaller(via int) client {
	r := request{client: fmt.Sprint("asynchronous call through ", router(via)), needs: []part{router(via), storage}}
	return client{r.client, 100 * time.Millisecond, func(*rand.Rand) bool {
		return s.queue(r, byQueue, s.platform.routers()[via]+"/"+s.functions.worker.name, http.Header{wire.HeaderInvokeMode: {"async"}}, http.StatusAccepted)
	}}
}

// auditBacklog waits until the platform says that it has nothing left to do, and then looks for each job.
// A dead letter is not lost, but it is a failure, and so needs a cause. The clients must have stopped.
func (s *soak) auditBacklog(ctx context.Context) error {
	if err := eventually(ctx, patience, func() error { return s.backlogDone(ctx) }); err != nil {
		s.log.Printf("the backlog has not cleared: %v", err)
	}
	letters, err := s.deadLetters(ctx)
	if err != nil {
		return err
	}
	for _, a := range s.backlog.jobs {
		kept := messagesKept
		if a.invocation != "" {
			kept = queuedKept
		}
		letter, dead := letters[a.job]
		s.verdict.judge(kept, dead || s.witness.hasFinished(a.job), "%q was acknowledged, but has not run to its end and is no dead letter", a.job)
		if dead {
			s.ledger.noteFailure(request{
				client: "dead letter", needs: append(s.everyRouter(), instances), function: letter.Function,
				began: a.sent, ended: letter.UpdatedAt, err: refusal{http.StatusBadGateway, letter.Error},
			})
		}
	}
	return nil
}

func (s *soak) backlogDone(ctx context.Context) error {
	if depth, err := s.platform.client().Depth(s.topic); err != nil {
		return err
	} else if depth > 0 {
		return fmt.Errorf("%d messages are not finished", depth)
	}
	for _, a := range s.backlog.jobs {
		if a.invocation == "" || s.witness.hasFinished(a.job) {
			continue
		}
		var outcome wire.Invocation
		if err := s.get(ctx, wire.InvocationsPath+"/"+a.invocation, nil, &outcome); err != nil && !apierrors.IsNotFound(err) {
			return err
		} else if err == nil && !outcome.State.Final() {
			return fmt.Errorf("%q is %s", a.job, outcome.State)
		}
	}
	return nil
}

// deadLetters are the jobs that the platform has given up, and kept.
func (s *soak) deadLetters(ctx context.Context) (map[string]wire.DeadLetter, error) {
	jobs := map[string]wire.DeadLetter{}
	for query := (url.Values{"namespace": {namespace}, "function": {s.functions.worker.name}}); ; {
		var page wire.DeadLetters
		if err := s.get(ctx, wire.DeadLettersPath, query, &page); err != nil {
			return nil, err
		}
		for _, letter := range page.Items {
			if err := s.get(ctx, wire.DeadLettersPath+"/"+letter.ID, nil, &letter); err != nil {
				return nil, err
			}
			jobs[letter.Request.Text] = letter
		}
		if page.Next == 0 {
			return jobs, nil
		}
		query.Set("after", fmt.Sprint(page.Next))
	}
}

func (s *soak) get(ctx context.Context, path string, query url.Values, result any) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err := s.api.Do(ctx, rest.Request{Method: http.MethodGet, Path: path, Query: query}, result)
	return err
}
