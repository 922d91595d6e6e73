package wire

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"example.com/fission-bundle/types"
)

// FunctionLabel lets a selector find a function's versions.
const FunctionLabel = "fission.io/function-name"

// SyncAttempt is how long the apiserver lets the pool manager wait for one state of an object, which another writer may have replaced.
const SyncAttempt = 2 * time.Second

// stillLoading marks its error by text, since that is all that a REST reply keeps.
const stillLoading = "is still loading its update"

// StillLoading is why a change is not live while a function's new code loads.
func StillLoading(function string) error { return fmt.Errorf("function %q %s", function, stillLoading) }

// IsStillLoading reports whether an error tells of StillLoading.
func IsStillLoading(err error) bool { return strings.Contains(err.Error(), stillLoading) }

// annotationAwaits is on a package that is written ahead of its functions. It has their UIDs and generations.
const annotationAwaits = "fission.io/awaits-functions"

// AwaitFunctions marks a package that is about to be written, so that these functions, as they are stored now,
// do not take its new code until their own specs have changed too, or half a minute has passed.
func AwaitFunctions(pkg *types.Package, functions ...*types.Function) {
	marks := make([]string, len(functions))
	for i, fn := range functions {
		marks[i] = awaitMark(fn)
	}
	if pkg.Annotations == nil {
		pkg.Annotations = map[string]string{}
	}
	if pkg.Annotations[annotationAwaits] = strings.Join(marks, ""); len(marks) == 0 {
		delete(pkg.Annotations, annotationAwaits)
	}
}

// Awaits reports whether a package was written ahead of a change to a function that has not come yet.
func Awaits(pkg *types.Package, fn *types.Function) bool {
	marks := pkg.Annotations[annotationAwaits]
	return marks != "" && strings.Contains(marks, awaitMark(fn))
}

func awaitMark(fn *types.Function) string {
	return string(fn.UID) + "@" + strconv.FormatInt(fn.Generation, 10) + ";"
}
