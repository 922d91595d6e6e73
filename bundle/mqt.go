package bundle

import (
	"context"

	"example.com/fission-bundle/triggers/mqt"
)

func (b *bundle) wireMessageQueueTriggers(context.Context) error {
	if b.runs(MessageQueueTriggers) {
		b.addTrigger("mqt", mqt.New(mqt.Config{
			Mirror: b.mirror, Courier: b.courier, Client: b.client, Broker: b.broker, Topics: b.topics, DeadLetters: b.calls, Log: b.Log,
		}).Run)
	}
	return nil
}
