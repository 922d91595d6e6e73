package delivery

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// overtime is how long a trigger that has been stopped waits for the broker, to spare a call its repeat.
const overtime = 30 * time.Second

// Persist repeats a step that stores what has come of a call, until again says no. Once ctx has
// ended, it goes on only for a broker that is away: an upgrade restarts that at the same time.
func (c *Courier) Persist(ctx context.Context, step func(context.Context) error, again func(error) bool) error {
	var extra context.Context
	for failures := 1; ; failures++ {
		err := step(context.WithoutCancel(ctx))
		if err == nil || !again(err) {
			return err
		}
		if PlatformBackoff().Pause(ctx, failures) {
			continue
		}
		if extra == nil {
			var end func()
			extra, end = context.WithTimeout(c.patience, overtime)
			defer end()
		}
		if !apierrors.IsServiceUnavailable(err) || !PlatformBackoff().Pause(extra, 1) {
			return err
		}
	}
}
