package versions

import (
	"context"
	"errors"
	"strings"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/cmd/fission/internal/setting"
	"example.com/fission-bundle/types"
)

// TargetSettings are --function and the [QualifierSettings], for a trigger that calls one function.
func TargetSettings[T any](of func(T) *types.FunctionReference) setting.Table[T] {
	return append(setting.Table[T]{
		setting.Text("function", "the `FUNCTION` to call", func(trigger T, name string) {
			Retarget(of(trigger), types.FunctionReference{Type: types.ReferenceByName, Name: name})
		}),
	}, QualifierSettings(of)...)
}

// Retarget replaces a reference. Its alias or version stays only if its function does.
func Retarget(ref *types.FunctionReference, to types.FunctionReference) {
	if to.Type == types.ReferenceByName && to.Name == ref.Name {
		to.Alias, to.Version = ref.Alias, ref.Version
	}
	*ref = to
}

// QualifierSettings are --function-alias and --function-version. Each takes the other's place.
// They come after the setting that names the function.
func QualifierSettings[T any](of func(T) *types.FunctionReference) setting.Table[T] {
	split := errors.New("a route that is split between functions calls each by name; to split between versions, give one --function, and an alias that has a weight")
	givenAlias := false
	return setting.Table[T]{
		setting.Parsed("function-alias", "call this `ALIAS` of the function; an empty value removes it", func(trigger T, alias string) error {
			ref := of(trigger)
			if ref.Alias, givenAlias = alias, alias != ""; !givenAlias {
				return nil
			}
			if ref.Version = ""; ref.Type == types.ReferenceByWeights {
				return split
			}
			return nil
		}),
		setting.Parsed("function-version", "call this `VERSION` of the function, such as 3; an empty value removes it", func(trigger T, text string) (err error) {
			switch ref := of(trigger); {
			case text == "":
				ref.Version = ""
			case givenAlias:
				err = errors.New("give it or --function-alias, not both")
			case ref.Type == types.ReferenceByWeights:
				err = split
			default:
				ref.Alias = ""
				ref.Version, err = FullName(ref.Name, text)
			}
			return err
		}),
	}
}

// CheckTarget refuses an alias or a version that the [QualifierSettings] have just named, if it does not exist.
func CheckTarget(ctx context.Context, call *command.Call, ref *types.FunctionReference) error {
	if !call.Flags.IsSet("function-alias") && !call.Flags.IsSet("function-version") {
		return nil
	}
	return Check(ctx, call, ref)
}

// Check returns a [MissingError] if a reference names an alias or a version that does not exist.
func Check(ctx context.Context, call *command.Call, ref *types.FunctionReference) error {
	switch {
	case resource.DraftOf(ctx) != nil: // Specs have no versions, and may declare an alias later.
	case ref.Alias != "":
		_, err := Alias(ctx, call, ref.Name, ref.Alias)
		return err
	case ref.Version != "":
		history, err := Read(ctx, call, ref.Name)
		if err == nil {
			_, err = history.Find(ref.Version)
		}
		return err
	}
	return nil
}

// ParseCallee reads FUNCTION, FUNCTION:VERSION or FUNCTION:ALIAS. What can be read as a version is one.
func ParseCallee(text string) *types.FunctionReference {
	function, qualifier, _ := strings.Cut(text, ":")
	ref := &types.FunctionReference{Type: types.ReferenceByName, Name: function}
	if ref.Version, _ = FullName(function, qualifier); ref.Version == "" {
		ref.Alias = qualifier
	}
	return ref
}
