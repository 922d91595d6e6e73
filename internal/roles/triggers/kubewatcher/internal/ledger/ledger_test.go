package ledger

import (
	"testing"

	"k8s.io/apimachinery/pkg/watch"

	"example.com/fission-bundle/internal/broker/brokertest"
	"example.com/fission-bundle/internal/testkit"
)

func open(t *testing.T, b *brokertest.Broker) *Ledger {
	t.Helper()
	l, err := Open(t.Context(), b.Client, Owner{"default", "w", "uid"})
	testkit.Must(t, err)
	return l
}

func event(happened watch.EventType, position string) Event {
	return Event{ID: position, Type: happened, Identity: "a/1", Version: position, Object: []byte(`{}`), Cursor: Cursor{Resource: "pods", Position: position}}
}

func TestADeletedObjectLeavesOnlyThePosition(t *testing.T) {
	b := brokertest.New(t)
	l := open(t, b)
	testkit.Must(t, l.Begin(t.Context(), event(watch.Added, "1")))
	testkit.Must(t, l.Finish(t.Context()))
	deletion := event(watch.Deleted, "2")
	testkit.Must(t, l.Begin(t.Context(), deletion))

	l = open(t, b)
	testkit.Same(t, "pending", l.Pending(), &deletion)
	testkit.Must(t, l.Finish(t.Context()))

	l = open(t, b)
	testkit.Same(t, "pending", l.Pending(), nil)
	testkit.Same(t, "cursor", l.Cursor(), deletion.Cursor)
	testkit.Same(t, "messages", l.stream.CachedInfo().State.Msgs, 1)
}

func TestOfTwoWritersTheOneThatIsBehindIsRefused(t *testing.T) {
	b := brokertest.New(t)
	deposed := open(t, b)
	testkit.Must(t, deposed.Begin(t.Context(), event(watch.Added, "1")))
	successor := open(t, b)
	testkit.Must(t, successor.Finish(t.Context()))
	latest := event(watch.Modified, "2")
	testkit.Must(t, successor.Begin(t.Context(), latest))
	if deposed.Finish(t.Context()) == nil {
		t.Error("the deposed writer was let through")
	}
	testkit.Same(t, "pending", open(t, b).Pending(), &latest)
}

// A change that fails this test needs a new format version, and a migration.
func TestFormat1IsRead(t *testing.T) {
	b := brokertest.New(t)
	l := open(t, b)
	for _, message := range [][2]string{
		{"object.0a", `{"id":"x","type":"ADDED","kind":"Pod","identity":"a/1","version":"4","object":{},"cursor":{"resource":"pods"}}`},
		{"cursor", `{"resource":"pods","selector":"k=v","position":"5"}`},
		{"part.0", `{"spec"`},
		{"part.1", `:{}}`},
		{"object.0b", `{"id":"y","type":"MODIFIED","kind":"Pod","identity":"b/2","version":"6","object":{},"parts":2,` +
			`"cursor":{"resource":"pods","selector":"k=v","position":"6"}}`},
	} {
		testkit.Must(t, l.store(t.Context(), message[0], []byte(message[1])))
	}
	l = open(t, b)
	config := l.stream.CachedInfo().Config
	testkit.Same(t, "names", append(config.Subjects, config.Name), []string{"fission.watch.uid.>", "FISSION_WATCH_uid"})
	known, _ := l.Lookup("a/1")
	testkit.Same(t, "known", known.Resource+" "+known.Version, "pods 4")
	testkit.Same(t, "pending", l.Pending(), &Event{
		ID: "y", Type: watch.Modified, Kind: "Pod", Identity: "b/2", Version: "6", Object: []byte(`{"spec":{}}`), Cursor: Cursor{"pods", "k=v", "6"},
	})
}
