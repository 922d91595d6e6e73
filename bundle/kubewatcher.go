package bundle

import (
	"context"

	"example.com/fission-bundle/triggers/kubewatcher"
)

func (b *bundle) wireKubeWatcher(context.Context) (err error) {
	if !b.runs(KubeWatcher) {
		return nil
	}
	config := kubewatcher.Config{
		Mirror: b.mirror, Courier: b.courier, Client: b.client, Cluster: b.cluster, Broker: b.broker, DeadLetters: b.calls, Log: b.Log,
	}
	if b.cluster != nil {
		config.Campaign, err = b.campaignFor(kubeWatcherLease)
	}
	b.addTrigger("kubewatcher", kubewatcher.New(config).Run)
	return err
}
