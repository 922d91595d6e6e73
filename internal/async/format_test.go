package async

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"example.com/fission-bundle/internal/broker/brokertest"
	"example.com/fission-bundle/internal/testkit"
)

func TestACallOfALaterVersionStaysInItsQueue(t *testing.T) {
	t.Parallel()
	q, record := &Queue{Broker: brokertest.New(t).Client, MaxCalls: 2}, []byte{version + 1, 'x'}
	_, err := q.Broker.Store(t.Context(), q.callStream("team"), &nats.Msg{Subject: callSubject("team", "a"), Data: record})
	testkit.Must(t, err)
	for range 2 {
		claim := claimOne(t, q, "a")
		if _, _, err := claim.Read(t.Context()); !strings.Contains(fmt.Sprint(err), "has version 2, and this release knows only version 1") {
			t.Errorf("reading gives %v", err)
		}
		testkit.Same(t, "the record", claim.message.Data(), record)
		claim.Release(0)
	}
}
