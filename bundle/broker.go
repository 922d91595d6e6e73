package bundle

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"example.com/fission-bundle/internal/async"
	"example.com/fission-bundle/internal/backup"
	"example.com/fission-bundle/internal/broker"
	"example.com/fission-bundle/internal/broker/embedded"
	"example.com/fission-bundle/internal/datadir"
	"example.com/fission-bundle/internal/httpapi"
	"example.com/fission-bundle/internal/topics"
)

// Queues are the settings of topics and queued calls. Every process of a platform must have the same.
type Queues struct {
	// MaxTopicSize is the most bytes in one topic: 256 MiB by default.
	MaxTopicSize int64
	// MaxCalls is the most queued calls of one function: 10,000 by default.
	MaxCalls int
	// MaxQueueSize is the most bytes in a namespace's queued calls, and in its dead letters: 512 MiB by default.
	MaxQueueSize int64
	// NATS, if set, keeps them, and the storage role runs no broker.
	NATS *NATS
}

func (b *bundle) wireBroker(context.Context) error {
	if b.Queues.MaxTopicSize < 0 || b.Queues.MaxCalls < 0 || b.Queues.MaxQueueSize < 0 {
		return errors.New("--max-topic-size, --max-queued-calls and --max-queue-size must not be negative")
	}
	address, err := b.brokerAddress()
	if err != nil {
		return err
	}
	b.broker = broker.New(address)
	b.addInstant("broker's client", func(ctx context.Context) error {
		<-ctx.Done()
		b.broker.Close()
		return nil
	})
	b.topics = &topics.Topics{Broker: b.broker, MaxSize: cmp.Or(b.Queues.MaxTopicSize, 256<<20), Tracer: b.tracer}
	if b.cluster != nil {
		b.topics.Namespaces = b.Kubernetes.Namespaces
	}
	b.calls = &async.Queue{Broker: b.broker, MaxCalls: cmp.Or(b.Queues.MaxCalls, 10_000), MaxSize: b.Queues.MaxQueueSize}
	return nil
}

func (b *bundle) brokerAddress() (broker.Address, error) {
	switch {
	case b.Queues.NATS != nil:
		b.offerToBackup(backup.QueuesPath, backup.Absent)
		return b.Queues.NATS.address()
	case b.runs(Storage):
		return b.embedBroker()
	case b.StorageURL != "":
		return broker.InStorage(b.archives.Listener), nil
	}
	return broker.Address{}, nil
}

func (b *bundle) embedBroker() (broker.Address, error) {
	unlock, err := b.dir.LockQueues()
	if err != nil {
		return broker.Address{}, err
	}
	b.atExit(unlock)
	dir := b.dir.Queues()
	if b.cluster != nil { // Else a run with --kubeconfig would take the directory's own triggers for deleted.
		dir = filepath.Join(dir, "kubernetes")
	}
	server := embedded.New(dir, b.Log)
	b.addInstant("broker", func(ctx context.Context) error {
		defer unlock()
		return server.Run(ctx)
	})
	b.internal.Get(broker.TunnelPath, httpapi.Handle(b.Log, broker.Tunnel(server.Dial)))
	b.offerToBackup(backup.QueuesPath, backup.NewPart(b.dir, "queues", func(ctx context.Context, to datadir.Dir) error {
		return server.CopyTo(ctx, to.Queues())
	}).Serve)
	return broker.Through("the built-in message broker", server.Dial), nil
}
