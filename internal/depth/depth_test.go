package depth

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/internal/async"
	"example.com/fission-bundle/internal/broker/brokertest"
	"example.com/fission-bundle/internal/delivery"
	"example.com/fission-bundle/internal/mirror"
	"example.com/fission-bundle/internal/store/sqlite"
	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/topics"
	"example.com/fission-bundle/types"
)

type fixture struct {
	*testing.T
	config   Config
	broker   *brokertest.Broker
	registry *prometheus.Registry
}

// setUp has a function named kept, and no other.
func setUp(t *testing.T) fixture {
	t.Parallel()
	store, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "db"))
	testkit.Must(t, err)
	_, err = client.Over(store).Functions("").Create(t.Context(), &types.Function{ObjectMeta: metav1.ObjectMeta{Name: "kept"}, Spec: types.FunctionSpec{
		Environment: types.EnvironmentReference{Name: "e"}, Package: types.FunctionPackageRef{PackageRef: types.PackageRef{Name: "p"}},
	}})
	testkit.Must(t, err)
	broker, log := brokertest.New(t), slog.New(slog.DiscardHandler)
	f := fixture{t, Config{
		Mirror: mirror.New(client.Over(store), log), Log: log,
		Topics: &topics.Topics{Broker: broker.Client, MaxSize: 1 << 20}, Queue: &async.Queue{Broker: broker.Client, MaxCalls: 10},
	}, broker, prometheus.NewPedanticRegistry()}
	collector := New(f.config)
	f.registry.MustRegister(collector)
	var running sync.WaitGroup
	for _, run := range []func(context.Context) error{f.config.Mirror.Run, collector.Run} {
		running.Go(func() { _ = run(t.Context()) })
	}
	t.Cleanup(func() {
		running.Wait()
		testkit.Must(t, store.Close())
	})
	return f
}

// scrape leaves out sizes, which depend on how the broker stores a message.
func (f fixture) scrape() (all []string) {
	families, err := f.registry.Gather()
	testkit.Must(f, err)
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			series := strings.TrimPrefix(family.GetName(), "fission_")
			for _, label := range metric.GetLabel() {
				series += "/" + label.GetValue()
			}
			if !strings.Contains(series, "bytes") {
				all = append(all, fmt.Sprint(series, " ", metric.GetGauge().GetValue()))
			}
		}
	}
	return all
}

func (f fixture) await(want ...string) {
	f.Helper()
	testkit.Eventually(f, func() error {
		if got := f.scrape(); !slices.Equal(got, want) {
			return fmt.Errorf("the series are %q, not %q", got, want)
		}
		return nil
	})
}

func (f fixture) bury(function, id string, size int) {
	testkit.Must(f, f.config.Queue.Bury(f.Context(), async.Letter{
		Call: delivery.Call{ID: id, Namespace: "default", Function: types.FunctionReference{Name: function}, Body: make([]byte, size)},
	}))
}

func TestWhatDeletedFunctionsHaveLeftIsSummed(t *testing.T) {
	f := setUp(t)
	for _, id := range []string{"a", "b"} {
		testkit.Must(t, f.config.Queue.Enqueue(t.Context(), async.Call{ID: id, Namespace: "default", Function: types.FunctionReference{Name: "kept"}}))
	}
	f.bury("kept", "in parts", 2<<20)
	f.bury("gone", "x", 1)
	f.bury("lost", "y", 1)
	f.await("async_queue_depth/kept/default 2", "broker_up 1", "dead_letters//default 2", "dead_letters/kept/default 1")

	testkit.Must(t, f.config.Queue.Purge(t.Context(), "default", "x"))
	f.bury("kept", "in its place", 1)
	f.await("async_queue_depth/kept/default 2", "broker_up 1", "dead_letters//default 1", "dead_letters/kept/default 2")
}

func TestABrokerThatIsAwayHoldsNoScrapeAndLeavesNoDepths(t *testing.T) {
	f := setUp(t)
	testkit.Must(t, f.config.Topics.Publish(t.Context(), "default", "errors", topics.Message{Failed: true}))
	well := []string{"broker_up 1", "topic_failed_messages/errors/default 1", "topic_messages/errors/default 1"}
	f.await(well...)

	f.broker.Stop()
	ended, end := context.WithCancel(t.Context())
	end()
	testkit.Eventually(t, func() error {
		if _, err := f.broker.JetStream(ended); err == nil {
			return errors.New("the client has yet to notice")
		}
		return nil
	})
	testkit.Same(t, "a scrape that did not wait for the reading to fail", f.scrape(), well)
	f.await("broker_up 0")
	f.broker.Start()
	f.await(well...)
}
