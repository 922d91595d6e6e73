package versions

import (
	"cmp"
	"strings"

	"example.com/fission-bundle/cmd/fission/internal/command"
	"example.com/fission-bundle/cmd/fission/internal/resource"
	"example.com/fission-bundle/internal/kinds"
	"example.com/fission-bundle/types"
)

// InSpecs reports whether an object belongs to a spec directory.
func InSpecs(object types.Object) bool { return object.GetAnnotations()[resource.OwnerUID] != "" }

// RestoredFrom is the annotation of a package that a rollback has made. It names the version.
const RestoredFrom = "fission.io/restored-from"

// RestoredFor names the function whose rollback has made a package. It is empty for any other
// package, and for one that a spec directory has since taken as its own.
func RestoredFor(pkg *types.Package) string {
	version := pkg.Annotations[RestoredFrom]
	if end := strings.LastIndex(version, "-v"); end > 0 && !InSpecs(pkg) {
		return version[:end]
	}
	return ""
}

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
