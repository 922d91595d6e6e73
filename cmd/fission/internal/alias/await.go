package alias

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/versions"
)

const pollInterval = 250 * time.Millisecond

func waitFlags() []cli.Flag {
	return []cli.Flag{command.Switch("wait", "wait for a version that does not exist yet, such as one being built"), command.Timeout("timeout")}
}

// awaitVersions comes before an alias is written, so that no call goes to a version that is not there.
func awaitVersions(ctx context.Context, call *command.Call, a alias) error {
	if resource.DraftOf(ctx) != nil { // Specs have no versions.
		return nil
	}
	patience, cancel := call.WithTimeout(ctx)
	defer cancel()
	for {
		err := findVersions(ctx, call, a)
		if !errors.As(err, new(versions.MissingError)) || !call.Flags.Bool("wait") {
			return err
		}
		select {
		case <-patience.Done():
			return fmt.Errorf("gave up waiting, and changed nothing: %w", err)
		case <-time.After(pollInterval):
		}
	}
}

func findVersions(ctx context.Context, call *command.Call, a alias) error {
	history, err := versions.Read(ctx, call, a.Spec.FunctionName)
	if err != nil {
		return err
	}
	if a.Spec.PackageDigest != "" {
		_, err = history.WithDigest(a.Spec.PackageDigest)
	} else {
		_, err = history.Find(a.Spec.Version)
	}
	if err == nil && a.Spec.SecondaryVersion != "" {
		_, err = history.Find(a.Spec.SecondaryVersion)
	}
	return err
}
