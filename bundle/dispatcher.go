package bundle

import (
	"context"

	"example.com/fission-bundle/triggers/dispatcher"
)

func (b *bundle) wireDispatcher(context.Context) error {
	if b.runs(MessageQueueTriggers) {
		b.addTrigger("queued calls", dispatcher.New(dispatcher.Config{
			Mirror: b.mirror, Client: b.client, Courier: b.courier, Queue: b.calls, Topics: b.topics, Log: b.Log,
		}).Run)
	}
	return nil
}
