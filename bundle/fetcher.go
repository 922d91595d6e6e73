package bundle

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strconv"

	"example.com/fission-bundle/internal/roles/fetcher"
	"example.com/fission-bundle/internal/sidecar"
)

// wireFetcher is all the wiring of a sidecar, which has no store and no credential.
func (b *bundle) wireFetcher(context.Context) error {
	var settings sidecar.Settings
	if json.Unmarshal([]byte(b.FetcherSettings), &settings) != nil || settings.TokenDigest == "" {
		return errors.New("--fetcher runs in a function's pod, with settings from the pool manager that made the pod; leave it out")
	}
	settings.Output = os.Stdout // The logger reads the container's own.
	_, err := b.listen(listener{name: "fetcher", address: ":" + strconv.Itoa(settings.Port), handler: fetcher.Sidecar(settings, b.Log)})
	return err
}
