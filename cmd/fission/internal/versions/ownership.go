package versions

import (
	"cmp"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// InSpecs reports whether an object belongs to a spec directory.
func InSpecs(object types.Object) bool { return object.GetAnnotations()[resource.OwnerUID] != "" }

// Detach is for an object that is being rolled back. With --detach it takes the object from its spec
// directory, and without, it warns that the rollback may not last.
func Detach[T types.Object](call *command.Call, object T) {
	annotations := object.GetAnnotations()
	if call.Flags.Bool("detach") {
		delete(annotations, resource.OwnerUID)
		delete(annotations, resource.OwnerName)
	} else if InSpecs(object) {
		call.Warnf("%s %q belongs to the specs %q, and the next 'fission spec apply' will undo this rollback; change the specs too, or pass --detach",
			kinds.Of[T]().Noun, object.GetName(), cmp.Or(annotations[resource.OwnerName], annotations[resource.OwnerUID]))
	}
}
