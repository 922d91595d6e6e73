//go:build cluster

package cluster_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
	"example.com/fission-bundle/test/internal/cluster"
)

// ticker publishes its timer's scheduled times, and echoes messages.
const ticker = `module.exports = async ({ request }) => {
  const time = request.headers['x-fission-timer-scheduled-time'];
  if (!time) return { status: 200, body: request.body };
  const { FISSION_API_URL: api, FISSION_API_TOKEN: token } = process.env;
  const reply = await fetch(api + '/topics/ticks', { method: 'POST', headers: { Authorization: 'Bearer ' + token }, body: time });
  return { status: reply.status };
};`

// peek returns the messages of a topic. It is an error if one is there twice.
func (p platform) peek(topic string) (sets.Set[string], error) {
	output, err := p.Fission("topic", "peek", "--topic", topic, "--limit", "1000", "-o", "json")
	var messages []wire.TopicMessage
	if err == nil {
		err = json.Unmarshal([]byte(output), &messages)
	}
	bodies := sets.New[string]()
	for _, message := range messages {
		if bodies.Has(string(message.Body)) {
			return nil, fmt.Errorf("topic %s has %s twice", topic, message.Body)
		}
		bodies.Insert(string(message.Body))
	}
	return bodies, err
}

func TestTriggersLoseAndDoubleNothingWhileTheirPodsAreReplaced(t *testing.T) {
	p := useNode(t)
	for _, role := range []string{"timer", "mqt"} {
		p.scale(role, "2")
		t.Cleanup(func() { p.scale(role, "1") })
	}
	p.fission("fn", "create", "--name", "ticker", "--env", "node", "--code", p.file("ticker.js", ticker), "--requestsperpod", "20")
	p.fission("mqtrigger", "create", "--name", "echo", "--function", "ticker", "--topic", "ticks", "--resptopic", "echoes")
	p.fission("timetrigger", "create", "--name", "tick", "--function", "ticker", "--cron", "* * * * * *")

	var ticks sets.Set[string]
	goesOn := func() {
		t.Helper()
		before := len(ticks)
		testkit.Eventually(t, func() (err error) {
			if ticks, err = p.peek("ticks"); err == nil && len(ticks) < before+2 {
				err = fmt.Errorf("there are still only %d ticks", len(ticks))
			}
			return err
		})
	}
	goesOn()
	for _, roles := range []string{"timer,mqt", "storage"} {
		selector := "app.kubernetes.io/component in (" + roles + ")"
		p.kubectl("delete", "pods", "-n", cluster.Namespace, "-l", selector)
		p.kubectl("wait", "pods", "-n", cluster.Namespace, "-l", selector, "--for", "condition=Ready", "--timeout", "2m")
		ticks, _ = p.peek("ticks") // If that fails, the next time says why.
		goesOn()
	}
	testkit.Eventually(t, func() error {
		echoes, err := p.peek("echoes")
		if lost := ticks.Difference(echoes); err == nil && len(lost) > 0 {
			err = fmt.Errorf("these were not handled: %v", sets.List(lost))
		}
		return err
	})
}
