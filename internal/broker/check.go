package broker

import (
	"context"
	"fmt"
	"strings"

	"example.com/fission-bundle/internal/depot"
	"example.com/fission-bundle/internal/wire"
)

const seeCheck = "; see: fission check"

// Check asks the broker how it is.
func (c *Client) Check(ctx context.Context) wire.Check {
	js, err := c.JetStream(ctx)
	if err == nil {
		err = c.ailing()
	}
	if err != nil {
		return wire.Check{Name: "broker", Detail: strings.TrimSuffix(err.Error(), seeCheck)}
	}
	account, err := js.AccountInfo(ctx)
	if err != nil {
		return wire.Check{Name: "broker", Detail: strings.TrimSuffix(c.Explain(err).Error(), seeCheck)}
	}
	return wire.Check{Name: "broker", Healthy: true, Detail: fmt.Sprintf("%s, with %s stored", c, depot.FormatSize(int64(account.Store)))}
}
