package timer

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"example.com/fission-bundle/types"
)

const storeTimeout = 5 * time.Second

// errOutdated means that the trigger has been changed or deleted, which the mirror is about to say.
var errOutdated = errors.New("the trigger has been changed or deleted")

// unsupportedError says why a trigger cannot be fired until a person acts.
type unsupportedError string

func (e unsupportedError) Error() string { return string(e) }

// amend edits the stored ledger of a trigger, and starts again if any write comes between. After an
// error the edit may have been stored all the same. It takes no context, since to cut a write off is
// to be left in that doubt.
func (r *Role) amend(trigger *types.TimeTrigger, edit func(*ledger) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	triggers := r.config.Client.TimeTriggers(trigger.Namespace)
	for {
		stored, err := triggers.Get(ctx, trigger.Name)
		if apierrors.IsNotFound(err) || err == nil && stored.UID != trigger.UID {
			return errOutdated
		} else if err != nil {
			return err
		}
		l, err := openLedger(stored.DeepCopy(), r.now())
		if err == nil {
			err = edit(l)
		}
		if err != nil || equality.Semantic.DeepEqual(l.trigger.Status, stored.Status) {
			return err
		}
		switch written, err := triggers.UpdateStatus(ctx, l.trigger); {
		case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		case err == nil && written.Status.Ledger == nil: // Every claim would seem to succeed.
			return unsupportedError("the cluster's definition of TimeTrigger drops status.ledger; install the definitions of this version's chart")
		default:
			return err
		}
	}
}
