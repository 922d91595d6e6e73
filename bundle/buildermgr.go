package bundle

import (
	"context"

	"example.com/fission-bundle/internal/roles/buildermgr"
)

func (b *bundle) wireBuilderManager(ctx context.Context) (err error) {
	if !b.runs(BuilderManager) {
		return nil
	}
	config := buildermgr.Config{
		Client: b.client, Mirror: b.mirror, Archives: b.archives, MaxBuilds: b.MaxBuilds, Timeout: b.BuildTimeout, Metrics: b.metrics, Log: b.Log,
	}
	if b.cluster != nil {
		err = b.buildInPods(&config)
	} else {
		config.Builder, err = b.processBuilder(ctx)
	}
	if err != nil {
		return err
	}
	b.addInstant("buildermgr", buildermgr.New(config).Run)
	return nil
}
