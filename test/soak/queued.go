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
	mu       sync.Mutex
	messages []string
	// calls has the invocation id of each job.
	calls map[string]string
}

func (s *soak) publisher() client {
	const name = "publication"
	return client{name, 50 * time.Millisecond, func(*rand.Rand) bool {
		message, target := s.newJob(byMessage, s.functions.worker), s.platform.client()
		return s.ledger.attempt(request{client: name, needs: []part{apiserver, store, storage}}, func() error {
			err := s.post(target.APIServer+wire.TopicPath(s.topic), message, http.Header{"Authorization": {"Bearer " + target.Token}}, http.StatusOK, new(any))
			if err == nil {
				s.backlog.mu.Lock()
				defer s.backlog.mu.Unlock()
				s.backlog.messages = append(s.backlog.messages, message)
			}
			return err
		})
	}}
}

func (s *soak) asynchronousCaller(via int) client {
	name := fmt.Sprint("asynchronous call through ", router(via))
	return client{name, 100 * time.Millisecond, func(*rand.Rand) bool {
		call := s.newJob(byQueue, s.functions.worker)
		return s.ledger.attempt(request{client: name, needs: []part{router(via), storage}}, func() error {
			var accepted wire.Accepted
			err := s.post(s.platform.routers()[via]+"/"+s.functions.worker.name, call, http.Header{"X-Fission-Invoke-Mode": {"async"}}, http.StatusAccepted, &accepted)
			if err == nil {
				s.backlog.mu.Lock()
				defer s.backlog.mu.Unlock()
				s.backlog.calls[call] = accepted.ID
			}
			return err
		})
	}}
}

// auditBacklog waits until the platform says that it has nothing left to do, and then looks for each job.
// The clients must have stopped.
func (s *soak) auditBacklog(ctx context.Context) error {
	if err := eventually(ctx, patience, func() error { return s.backlogDone(ctx) }); err != nil {
		s.log.Printf("the backlog has not cleared: %v", err)
	}
	dead, err := s.deadLetters(ctx)
	if err != nil {
		return err
	}
	const lost = "%q was acknowledged, but has not run to its end and is no dead letter"
	for _, message := range s.backlog.messages {
		s.verdict.judge(messagesKept, s.witness.hasFinished(message) || dead[message], lost, message)
	}
	for call := range s.backlog.calls {
		s.verdict.judge(queuedKept, s.witness.hasFinished(call) || dead[call], lost, call)
	}
	s.log.Printf("%d messages and %d asynchronous calls were acknowledged; dead letters: %d", len(s.backlog.messages), len(s.backlog.calls), len(dead))
	return nil
}

func (s *soak) backlogDone(ctx context.Context) error {
	if depth, err := s.platform.client().Depth(s.topic); err != nil {
		return err
	} else if depth > 0 {
		return fmt.Errorf("%d messages are not finished", depth)
	}
	for call, id := range s.backlog.calls {
		if s.witness.hasFinished(call) {
			continue
		}
		var outcome wire.Invocation
		if err := s.get(ctx, wire.InvocationsPath+"/"+id, nil, &outcome); err != nil && !apierrors.IsNotFound(err) {
			return err
		} else if err == nil && !outcome.State.Final() {
			return fmt.Errorf("%q is %s", call, outcome.State)
		}
	}
	return nil
}

// deadLetters are the jobs that the platform has given up, and kept.
func (s *soak) deadLetters(ctx context.Context) (map[string]bool, error) {
	jobs := map[string]bool{}
	for query := (url.Values{"namespace": {namespace}, "function": {s.functions.worker.name}}); ; {
		var page wire.DeadLetters
		if err := s.get(ctx, wire.DeadLettersPath, query, &page); err != nil {
			return nil, err
		}
		for _, letter := range page.Items {
			if err := s.get(ctx, wire.DeadLettersPath+"/"+letter.ID, nil, &letter); err != nil {
				return nil, err
			}
			jobs[letter.Request.Text] = true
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
