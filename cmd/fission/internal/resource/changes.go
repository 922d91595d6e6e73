package resource

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

const (
	undoTimeout = 10 * time.Second
	// Every conflict means that another writer has finished, so this many are enough for a crowd.
	updateAttempts = 100
)

// Changes is the writes that a command has made so far.
type Changes struct {
	*command.Call
	made []change
	// stuck are the functions that an update concerns, and that had refused another before it.
	stuck map[string]*types.Function
}

type change struct {
	kind kinds.Kind
	name string
	verb string
	// written is nil for a deletion.
	written types.Object
	// undo is nil for a deletion, which cannot be taken back.
	undo func(context.Context) error
}

// Write runs the steps of a command that changes resources. If a step fails, it takes back what
// the earlier ones created or updated. It confirms each change that stands, and returns nil only
// when the next request will see them all.
func Write(ctx context.Context, call *command.Call, steps func(*Changes) error) error {
	changes := &Changes{Call: call}
	err := steps(changes)
	if err != nil {
		err = errors.Join(err, changes.undo(ctx))
	}
	return errors.Join(err, changes.settle(ctx))
}

// Create validates and stores a new object.
func Create[T types.Object](ctx context.Context, changes *Changes, object T) (T, error) {
	if err := Validate(object); err != nil {
		return object, err
	}
	objects := Of[T](changes.Call)
	stored, err := objects.Create(ctx, object)
	if err != nil {
		return stored, err
	}
	changes.made = append(changes.made, change{kinds.Of[T](), stored.GetName(), "created", stored, func(ctx context.Context) error {
		return objects.Delete(ctx, stored.GetName(), metav1.Preconditions{UID: new(stored.GetUID())})
	}})
	return stored, nil
}

// Update edits the stored object, and starts again from a fresh copy if another write comes between.
func Update[T types.Object](ctx context.Context, changes *Changes, name string, edit func(T) error) (T, error) {
	if err := changes.noteStuck(ctx, kinds.Of[T](), name); err != nil {
		var none T
		return none, err
	}
	before, after, err := rewrite(ctx, changes.Call, name, edit)
	if err != nil {
		return after, err
	}
	changes.made = append(changes.made, change{kinds.Of[T](), name, "updated", after, func(ctx context.Context) error {
		current, err := Of[T](changes.Call).Get(ctx, name)
		if err != nil || kinds.Edition(current) != kinds.Edition(after) {
			return err // A later write is not ours to take back.
		}
		before.SetResourceVersion(current.GetResourceVersion())
		_, err = Of[T](changes.Call).Update(ctx, before)
		return err
	}})
	return after, nil
}

func rewrite[T types.Object](ctx context.Context, call *command.Call, name string, edit func(T) error) (before, after T, err error) {
	var refusedVersion string
	var conflict error
	for range updateAttempts {
		if before, err = Of[T](call).Get(ctx, name); err != nil {
			return before, after, err
		}
		if conflict != nil && before.GetResourceVersion() == refusedVersion {
			break // The clash is with another object, such as a route, and will not pass.
		}
		draft := before.DeepCopyObject().(T)
		if err := edit(draft); err != nil {
			return before, after, err
		}
		if err := Validate(draft); err != nil {
			return before, after, err
		}
		if after, err = Of[T](call).Update(ctx, draft); !apierrors.IsConflict(err) {
			return before, after, err
		}
		refusedVersion, conflict = before.GetResourceVersion(), err
	}
	return before, after, conflict
}

// Delete removes an object.
func Delete[T types.Object](ctx context.Context, changes *Changes, name string) error {
	if err := Of[T](changes.Call).Delete(ctx, name, metav1.Preconditions{}); err != nil {
		return err
	}
	changes.made = append(changes.made, change{kind: kinds.Of[T](), name: name, verb: "deleted"})
	return nil
}

// Validate reports all that the server would refuse in a resource. A secret or a config map is left
// to the server, which alone has all its values.
func Validate[T types.Object](object T) error {
	var faults field.ErrorList
	if resource, isResource := any(object).(types.Resource); isResource {
		faults = resource.Validate()
	}
	if len(faults) == 0 {
		return nil
	}
	return fmt.Errorf("%s %q is not valid:\n  %s", kinds.Of[T]().Noun, object.GetName(), output.Join(faults, "\n  ", (*field.Error).Error))
}

// undo takes back what it can, newest first, even when the command has been interrupted.
func (c *Changes) undo(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoTimeout)
	defer cancel()
	var failures []error
	for _, made := range slices.Backward(c.made) {
		if made.undo == nil {
			continue
		}
		if err := made.undo(ctx); err != nil {
			failures = append(failures, fmt.Errorf("%s %q was %s, and that could not be undone: %w", made.kind.Noun, made.name, made.verb, err))
		}
	}
	c.made = slices.DeleteFunc(c.made, func(made change) bool { return made.undo != nil })
	return errors.Join(failures...)
}

func (c *Changes) settle(ctx context.Context) error {
	for _, made := range c.made {
		fmt.Fprintln(c.Out, made.confirmation())
	}
	concerned := map[string]*types.Function{}
	for _, made := range c.made {
		object, err := AwaitLive(ctx, c.Call, made.kind, c.Namespace, made.name)
		if err != nil {
			return err
		}
		if made.replacedBy(object) {
			c.Warnf("function %q has been changed again, or deleted, so this update may never have served; see: fission fn versions", made.name)
			delete(concerned, made.name)
		} else if fn, isFunction := object.(*types.Function); isFunction && Refusal(fn) != nil {
			concerned[fn.Name] = fn
		} else if live, ok := object.(types.Resource); ok {
			c.warnOfConditions(made.kind, live)
		}
		if made.verb != "updated" {
			continue
		}
		functions, err := Dependents(ctx, c.Call, made.kind, c.Namespace, made.name)
		if err != nil {
			return err
		}
		for _, fn := range functions {
			if before := c.stuck[fn.Name]; before == nil || missedChange(before, fn) {
				concerned[fn.Name] = fn
			}
		}
	}
	return Refusals(slices.SortedFunc(maps.Values(concerned), func(a, b *types.Function) int { return strings.Compare(a.Name, b.Name) }))
}

// replacedBy reports whether another writer has given a function other code to run since this change, or has deleted it.
func (c change) replacedBy(live types.Object) bool {
	written, isFunction := c.written.(*types.Function)
	if !isFunction || c.verb != "updated" {
		return false
	}
	fn, exists := live.(*types.Function)
	if !exists || fn.UID != written.UID {
		return true
	}
	ours := fn.Spec
	kinds.TakeWhatRuns(&ours, &written.Spec)
	return !equality.Semantic.DeepEqual(ours, fn.Spec)
}

// noteStuck keeps an update of what many functions share from being blamed for one that was stuck before.
func (c *Changes) noteStuck(ctx context.Context, kind kinds.Kind, name string) error {
	if kind.Name == "Package" {
		return nil
	}
	functions, err := Dependents(ctx, c.Call, kind, c.Namespace, name)
	c.stuck = map[string]*types.Function{}
	for _, fn := range functions {
		if Refusal(fn) != nil {
			c.stuck[fn.Name] = fn
		}
	}
	return err
}

func (c *Changes) warnOfConditions(kind kinds.Kind, object types.Resource) {
	for _, condition := range object.Observed().Conditions {
		switch failing := condition.Status == metav1.ConditionFalse; condition.Type {
		case types.ConditionReady:
			if failing && !c.tellsOfBuild(condition.Reason) {
				c.Warnf("%s %q is not ready: %s", kind.Noun, object.GetName(), condition.Message)
			}
		case types.ConditionUpToDate:
			if fn := object.(*types.Function); fn.Status.Revision != fn.Status.Serving.Revision && !c.Flags.Bool("wait") && fn.Status.Serving.Revision != "" {
				c.Warnf("function %q: %s", fn.Name, condition.Message)
			}
		case types.ConditionResolved, types.ConditionSucceeded, types.ConditionPackageReady, types.ConditionBuildSucceeded, types.ConditionRouteAdmitted, types.ConditionIngressReady,
			types.ConditionScheduled, types.ConditionBindingReady, types.ConditionSubscribed:
			// Ready has the news.
		default:
			if failing != (condition.Type == types.ConditionFieldsIgnored || condition.Type == types.ConditionEnvDrift) { // Those warn by being true.
				c.Warnf("%s %q: %s", kind.Noun, object.GetName(), condition.Message)
			}
		}
	}
}

// tellsOfBuild reports whether the reason is a state of a build that the command reports itself.
func (c *Changes) tellsOfBuild(reason string) bool {
	return reason == types.ReasonBuilding || reason == types.ReasonBuildWaiting || reason == types.ReasonBuildFailed && c.Flags.Bool("wait")
}

// confirmation is in Fission's words, irregular capitals included, since scripts look for them.
func (c change) confirmation() string {
	noun := c.kind.Noun
	switch {
	case c.kind.Name == "Package", c.kind.Name == "Function" && c.verb == "updated":
		noun = c.kind.Name
	case strings.HasSuffix(c.kind.Name, "Trigger"):
		noun = "trigger"
	case c.kind.Name == "ConfigMap":
		noun = "configmap"
	}
	return fmt.Sprintf("%s '%s' %s", noun, c.name, c.verb)
}
