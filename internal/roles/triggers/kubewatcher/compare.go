package kubewatcher

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"

	"example.com/fission-bundle/internal/roles/triggers/kubewatcher/internal/source"
)

// difference is what a list shows to have happened since the ledger was written.
type difference struct {
	// position is the list's.
	position string
	// gone are identities.
	gone           []string
	changed, added []source.Object
	// excess is the error for new objects that were left out for want of room.
	excess error
}

func (w *watcher) compare(ctx context.Context, objects source.Source) (d *difference, err error) {
	d = &difference{}
	present := sets.New[string]()
	d.position, err = objects.List(ctx, func(object source.Object) {
		if known, found := w.ledger.Lookup(object.Identity); found && known.Resource == w.cursor.Resource {
			if present.Insert(object.Identity); known.Version != object.Version {
				d.changed = append(d.changed, object)
			}
		} else if len(d.added) <= w.maxObjects { // One more than can fit is enough to show an excess.
			d.added = append(d.added, object)
		}
	})
	if err != nil {
		return nil, err
	}
	for identity := range w.ledger.All() {
		if !present.Has(identity) {
			d.gone = append(d.gone, identity)
		}
	}
	slices.Sort(d.gone)
	if room := max(0, w.maxObjects-len(present)); len(d.added) > room {
		d.added, d.excess = d.added[:room], w.tooMany()
	}
	return d, nil
}

// catchUp reports a difference. Until it has, the cursor has no position, so that whoever takes over
// compares again. Deletions come first, since a new object may have the name of an old one.
func (w *watcher) catchUp(ctx context.Context, d *difference) error {
	if err := w.storeCursor(ctx); err != nil {
		return err
	}
	for _, identity := range d.gone {
		if err := w.reportGone(ctx, identity); err != nil {
			return err
		}
	}
	for _, object := range slices.Concat(d.changed, d.added) {
		if err := w.apply(ctx, source.Change{Object: object}); err != nil {
			return err
		}
	}
	if d.changed, d.added = nil, nil; d.excess != nil { // The watch that follows may last for long.
		return d.excess
	}
	w.cursor.Position = d.position
	return w.storeCursor(ctx)
}

func (w *watcher) reportGone(ctx context.Context, identity string) error {
	if known, _ := w.ledger.Lookup(identity); known.Resource != w.cursor.Resource { // The trigger's type has changed.
		return w.ledgerFailed(w.ledger.Forget(ctx, identity))
	}
	event, err := w.ledger.Recall(ctx, identity)
	if err != nil {
		return w.ledgerFailed(err)
	}
	event.Type = watch.Deleted
	return w.deliver(ctx, event)
}
