// Package resource holds what the commands of all kinds of resource have in common: reading,
// showing, waiting, and writing so that the change is live when the command ends.
package resource

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/client"
	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/output"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// Of returns the objects of one kind in the call's namespace.
func Of[T types.Object](call *command.Call) client.Collection[T] {
	return client.Of[T](call.Resources, call.Namespace)
}

// Select lists the objects that keep accepts: those of the call's namespace, or of all with -A.
func Select[T types.Object](ctx context.Context, call *command.Call, keep func(T) bool) ([]T, error) {
	list, err := client.Of[T](call.Resources, scope(call)).List(ctx, metav1.ListOptions{})
	return slices.DeleteFunc(list.Items, func(object T) bool { return !keep(object) }), err
}

// All is the filter that keeps every object.
func All[T any](T) bool { return true }

// Names lists the names of the objects of one kind.
func Names[T types.Object](ctx context.Context, call *command.Call) ([]string, error) {
	objects, err := Select(ctx, call, All[T])
	names := make([]string, len(objects))
	for i, object := range objects {
		names[i] = object.GetName()
	}
	return names, err
}

// Mention names objects in a sentence, such as: functions "a", "b".
func Mention[T types.Object](objects []T) string {
	const most = 10
	noun, rest := kinds.Of[T]().Noun, ""
	if len(objects) > 1 {
		noun = kinds.Of[T]().Nouns()
	}
	if len(objects) > most {
		objects, rest = objects[:most], fmt.Sprintf(" and %d more", len(objects)-most)
	}
	return noun + " " + output.Join(objects, ", ", func(object T) string { return strconv.Quote(object.GetName()) }) + rest
}

// NameFlag is the --name of a verb that acts on one object.
func NameFlag[T types.Object]() cli.Flag {
	return command.Required("name", "the `NAME` of the "+kinds.Of[T]().Noun)
}

// SpecFlags make a command that calls [Write] work on spec files, in place of a platform. See [Draft].
func SpecFlags() []cli.Flag {
	return []cli.Flag{
		command.Switch("spec", "write to the spec directory, and not to the platform"),
		command.Switch("dry", "print what --spec would write, and write nothing"),
		SpecDirFlag(),
	}
}

// IgnoreNotFoundFlag is the flag that [DeleteNamed] reads.
func IgnoreNotFoundFlag() cli.Flag {
	return command.Switch("ignorenotfound", "succeed if there is nothing to delete")
}

// RequireChange refuses an update that gives none of the flags that would change something.
func RequireChange(call *command.Call, flags []cli.Flag) error {
	if !call.Gives(flags...) {
		return command.Usagef("nothing to update: give a flag for each field to change")
	}
	return nil
}

// DeleteNamed deletes the object that --name names.
func DeleteNamed[T types.Object](ctx context.Context, call *command.Call) error {
	err := Write(ctx, call, func(changes *Changes) error { return Delete[T](ctx, changes, call.Name()) })
	if apierrors.IsNotFound(err) && call.Flags.Bool("ignorenotfound") {
		return nil
	}
	return err
}

// DeleteUnused is DeleteNamed for an object that functions, or their versions that take calls, depend on. While one does, it takes --force.
func DeleteUnused[T types.Object](ctx context.Context, call *command.Call, uses func(*types.Function) bool) error {
	users, err := Select(ctx, call, uses)
	if err != nil {
		return err
	}
	var mentions []string
	if len(users) > 0 {
		mentions = append(mentions, Mention(users))
	}
	if kinds.Of[T]().Name != "Package" { // A version has its own copy of that.
		versions, err := runningVersions(ctx, call, uses, users)
		if err != nil {
			return err
		} else if len(versions) > 0 {
			mentions = append(mentions, Mention(versions))
		}
	}
	// Functions can refer to an object that is gone, and deleting that is the usual "not found".
	if _, err := Of[T](call).Get(ctx, call.Name()); len(mentions) > 0 && !apierrors.IsNotFound(err) {
		inUse := fmt.Sprintf("%s %q is used by %s", kinds.Of[T]().Noun, call.Name(), strings.Join(mentions, " and "))
		if !call.Flags.Bool("force") {
			return fmt.Errorf("%s; delete or update what uses it first, or pass --force", inUse)
		}
		call.Warnf("%s, which cannot run without it", inUse)
	}
	return DeleteNamed[T](ctx, call)
}

// DeleteEach deletes objects that were just listed. One that has gone since is no failure.
func DeleteEach[T types.Object](ctx context.Context, call *command.Call, objects []T) error {
	return Write(ctx, call, func(changes *Changes) error {
		for _, object := range objects {
			if err := Delete[T](ctx, changes, object.GetName()); err != nil && !apierrors.IsNotFound(err) {
				return err
			}
		}
		return nil
	})
}

func scope(call *command.Call) string {
	if call.Flags.Bool("all-namespaces") {
		return metav1.NamespaceAll
	}
	return call.Namespace
}
