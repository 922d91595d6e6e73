package streaming

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/broker/natstest"
	"example.com/fission-bundle/internal/roles/triggers/mqt/internal/source"
	"example.com/fission-bundle/types"
)

func TestWhatATriggerCannotUse(t *testing.T) {
	plain := natstest.Start(t, nil).Addr
	for want, c := range map[string]struct{ server, cluster, reply string }{
		"is not built in":               {"", "c", ""},
		"cannot be a cluster id":        {plain, "a b", ""},
		"is not a NATS subject":         {plain, "c", "out."},
		`no NATS Streaming cluster "c"`: {plain, "c", ""},
	} {
		_, err := Open(t.Context(), source.Request{Window: 1, Trigger: &types.MessageQueueTrigger{
			ObjectMeta: metav1.ObjectMeta{UID: "uid"},
			Spec:       types.MessageQueueTriggerSpec{Topic: "in", ResponseTopic: c.reply, Metadata: map[string]string{"natsServer": c.server, ClusterKey: c.cluster}},
		}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q; got %v", want, err)
		}
	}
}
