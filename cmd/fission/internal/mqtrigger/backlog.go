package mqtrigger

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/internal/store/rest"
	"example.com/fission-bundle/internal/wire"
)

// guardBacklog refuses an update that takes a trigger from a built-in topic in which it has work left.
// With an unsupported broker, a trigger keeps its place.
func guardBacklog(ctx context.Context, call *command.Call, before, after trigger) error {
	name := before.Spec.Topic
	if resource.DraftOf(ctx) != nil || wire.Listens(after, name) || wire.BrokerOf(&after.Spec) == wire.BrokerUnsupported {
		return nil
	}
	var topics []wire.Topic
	if _, err := call.Platform.Do(ctx, rest.Request{Method: http.MethodGet, Path: wire.TopicsPath, Query: url.Values{"namespace": {call.Namespace}}}, &topics); err != nil {
		if !wire.Listens(before, name) {
			return nil
		}
		return fmt.Errorf("cannot tell if the trigger has messages left in topic %q: %w; to move it even so, pass --force", name, err)
	}
	for _, topic := range topics {
		if left := topic.Backlog[before.Name]; topic.Name == name && left > 0 {
			return fmt.Errorf("trigger %q has yet to handle messages in topic %q (%d), and would give them up; wait until it has, or pass --force", before.Name, name, left)
		}
	}
	return nil
}
