package bundle

import (
	"context"

	"example.com/fission-bundle/triggers/timer"
)

func (b *bundle) wireTimer(context.Context) error {
	if b.runs(Timer) {
		b.addTrigger("timer", timer.New(timer.Config{Mirror: b.mirror, Courier: b.courier, Client: b.client, Log: b.Log}).Run)
	}
	return nil
}
