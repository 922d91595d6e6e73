package resource

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// DeliveryColumns show a trigger's last delivery and last error.
func DeliveryColumns[T types.Resource]() []output.Column[T] {
	return []output.Column[T]{
		output.Col("LAST_DELIVERY", func(trigger T) any { return deliveryText(kinds.Deliveries(trigger).LastDelivery) }),
		output.Col("LAST_ERROR", func(trigger T) any {
			ready, last := readiness(trigger), kinds.Deliveries(trigger).LastError
			if ready.Status == metav1.ConditionFalse && (last == nil || last.Message != ready.Message) {
				return "not ready: " + shorten(ready.Message)
			}
			return deliveryText(last)
		}),
	}
}

func deliveryText(delivery *types.Delivery) string {
	switch {
	case delivery == nil:
		return ""
	case delivery.Message == "":
		return output.Age(delivery.Time.Time) + " ago"
	}
	return output.Age(delivery.Time.Time) + " ago: " + shorten(delivery.Message)
}

// shorten keeps a row readable. The whole of a message is in -o yaml.
func shorten(message string) string {
	const longest = 100
	if runes := []rune(message); len(runes) > longest {
		return string(runes[:longest]) + "..."
	}
	return message
}
