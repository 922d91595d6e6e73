package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/depot"
)

const (
	// keptRecords is how many records a writer has at once. So each waits some seconds for its next step.
	keptRecords = 40
	// absent is the content of what does not exist.
	absent = "nothing"
)

// record is something stored, which a writer takes through a list of changes.
type record struct {
	name string
	read func(context.Context) (content string, err error)
	// changes are those still to make. Each returns what read must give from then on.
	changes      []func(context.Context) (content string, err error)
	acknowledged string
}

// writer reads each record back before it changes it again, so no later write hides a loss.
type writer struct {
	*soak
	name      string
	needs     []part
	check     check
	newRecord func(*rand.Rand) *record
	records   []*record
}

func (w *writer) step(random *rand.Rand) bool {
	if len(w.records) < keptRecords {
		return w.change(w.newRecord(random))
	}
	oldest := w.records[0]
	if !w.verify(oldest) {
		return false
	}
	w.records = w.records[1:]
	return len(oldest.changes) == 0 || w.change(oldest)
}

// change lets go of a record whose change was not acknowledged, since that may yet take effect.
func (w *writer) change(r *record) bool {
	return w.attempt(func(ctx context.Context) (err error) {
		if r.acknowledged, err = r.changes[0](ctx); err == nil {
			r.changes, w.records = r.changes[1:], append(w.records, r)
		}
		return err
	})
}

// verify reports whether the record could be read.
func (w *writer) verify(r *record) bool {
	return w.attempt(func(ctx context.Context) error {
		content, err := r.read(ctx)
		if apierrors.IsNotFound(err) {
			content, err = absent, nil
		}
		if err == nil {
			w.verdict.judge(w.check, content == r.acknowledged, "%s should hold %s, and holds %s", r.name, r.acknowledged, content)
			if content != r.acknowledged {
				r.changes = nil
			}
		}
		return err
	})
}

func (w *writer) attempt(send func(context.Context) error) bool {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	return w.ledger.attempt(request{client: w.name, needs: w.needs}, func() error { return send(ctx) })
}

// audit reads back every record.
func (w *writer) audit() {
	for _, r := range w.records {
		w.verify(r)
	}
}

func (w *writer) client() client { return client{w.name, 100 * time.Millisecond, w.step} }

// resourceWriter creates, updates and deletes config maps.
func (s *soak) resourceWriter() *writer {
	collection := s.resources.ConfigMaps(namespace)
	return &writer{soak: s, name: "write", needs: []part{apiserver, store}, check: writesKept, newRecord: func(random *rand.Rand) *record {
		name := "soak-" + s.unique()
		write := func(send func(context.Context, *corev1.ConfigMap) (*corev1.ConfigMap, error), value string) func(context.Context) (string, error) {
			return func(ctx context.Context) (string, error) {
				_, err := send(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{"value": value}})
				return value, err
			}
		}
		return &record{
			name: "config map " + name,
			read: func(ctx context.Context) (string, error) {
				stored, err := collection.Get(ctx, name)
				if err != nil {
					return "", err
				}
				return stored.Data["value"], nil
			},
			changes: []func(context.Context) (string, error){
				write(collection.Create, fmt.Sprint("first-", random.Uint32())),
				write(collection.Update, fmt.Sprint("second-", random.Uint32())),
				func(ctx context.Context) (string, error) {
					return absent, collection.Delete(ctx, name, metav1.Preconditions{})
				},
			},
		}
	}}
}

// archiveWriter uploads and deletes archives of up to half a mebibyte.
func (s *soak) archiveWriter() *writer {
	archives := depot.Archives{Listener: s.api}
	return &writer{soak: s, name: "archive", needs: []part{apiserver, store, storage}, check: archivesKept, newRecord: func(random *rand.Rand) *record {
		line := s.unique() + "\n"
		content := strings.Repeat(line, 1+random.IntN(512<<10/len(line)))
		id := fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
		describe := func(content []byte) string {
			return fmt.Sprintf("%d bytes, %.6x", len(content), sha256.Sum256(content))
		}
		return &record{
			name: "archive " + id[:12],
			read: func(ctx context.Context) (string, error) {
				body, _, err := archives.Open(ctx, id)
				if err != nil {
					return "", err
				}
				defer body.Close()
				stored, err := io.ReadAll(body)
				return describe(stored), err
			},
			changes: []func(context.Context) (string, error){
				func(ctx context.Context) (string, error) {
					_, err := archives.Upload(ctx, strings.NewReader(content), int64(len(content)), "")
					return describe([]byte(content)), err
				},
				func(ctx context.Context) (string, error) { return absent, archives.Delete(ctx, id) },
			},
		}
	}}
}
