package resource

import (
	"fmt"

	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// DeliveryColumns show a trigger's last delivery and last error.
func DeliveryColumns[T types.Resource]() []output.Column[T] {
	return []output.Column[T]{
		output.Col("LAST_DELIVERY", func(trigger T) any { return deliveryText(kinds.Deliveries(trigger).LastDelivery) }),
		output.Col("LAST_ERROR", func(trigger T) any { return deliveryText(kinds.Deliveries(trigger).LastError) }),
	}
}

// deliveryText keeps a row short. The whole of a message is in -o yaml.
func deliveryText(delivery *types.Delivery) string {
	const longest = 100
	if delivery == nil {
		return ""
	}
	when := output.Age(delivery.Time.Time) + " ago"
	switch message := []rune(delivery.Message); {
	case len(message) == 0:
		return when
	case len(message) > longest:
		return fmt.Sprintf("%s: %s...", when, string(message[:longest]))
	}
	return when + ": " + delivery.Message
}
