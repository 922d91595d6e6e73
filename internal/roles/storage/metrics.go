package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/depot/shelf"
)

// operations counts what the role does with archives.
type operations struct{ total, failed *prometheus.CounterVec }

func newOperations(registerer prometheus.Registerer) operations {
	with, labels := promauto.With(registerer), []string{"operation"}
	o := operations{
		with.NewCounterVec(prometheus.CounterOpts{Name: "fission_storage_operations_total", Help: "Operations on archives."}, labels),
		with.NewCounterVec(prometheus.CounterOpts{Name: "fission_storage_operation_errors_total", Help: "Those that failed."}, labels),
	}
	for _, operation := range []string{"write", "read", "list", "remove", "download"} {
		o.total.WithLabelValues(operation)
		o.failed.WithLabelValues(operation)
	}
	return o
}

// count takes neither a missing archive nor a caller that has left for a failure.
func (o operations) count(operation string, err error) {
	o.total.WithLabelValues(operation).Inc()
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, context.Canceled) {
		o.failed.WithLabelValues(operation).Inc()
	}
}

// meteredShelf knows what is stored without asking, since a scrape must not list a bucket. Each sweep corrects it.
type meteredShelf struct {
	shelf.Shelf
	operations operations

	mu    sync.Mutex
	sizes map[string]int64
}

func meter(plain shelf.Shelf, operations operations, registerer prometheus.Registerer) *meteredShelf {
	m, with := &meteredShelf{Shelf: plain, operations: operations, sizes: map[string]int64{}}, promauto.With(registerer)
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "fission_storage_archives", Help: "Archives that are stored."}, m.countArchives)
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "fission_storage_bytes", Help: "Their size."}, m.countBytes)
	return m
}

func (m *meteredShelf) countArchives() float64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return float64(len(m.sizes))
}

func (m *meteredShelf) countBytes() (bytes float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, size := range m.sizes {
		bytes += float64(size)
	}
	return bytes
}

// note counts an operation, and if it has succeeded, applies its change to the sizes.
func (m *meteredShelf) note(operation string, err error, change func()) error {
	if m.operations.count(operation, err); err == nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		change()
	}
	return err
}

func (m *meteredShelf) Put(ctx context.Context, id string, file *os.File) error {
	info, err := file.Stat()
	if err == nil {
		err = m.Shelf.Put(ctx, id, file)
	}
	return m.note("write", err, func() { m.sizes[id] = info.Size() })
}

func (m *meteredShelf) Open(ctx context.Context, id string) (io.ReadCloser, int64, error) {
	content, size, err := m.Shelf.Open(ctx, id)
	m.operations.count("read", err)
	return content, size, err
}

func (m *meteredShelf) List(ctx context.Context) ([]depot.Entry, error) {
	entries, err := m.Shelf.List(ctx)
	return entries, m.note("list", err, func() {
		clear(m.sizes)
		for _, entry := range entries {
			m.sizes[entry.ID] = entry.Size
		}
	})
}

func (m *meteredShelf) Remove(ctx context.Context, id string) error {
	return m.note("remove", m.Shelf.Remove(ctx, id), func() { delete(m.sizes, id) })
}
