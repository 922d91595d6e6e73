package kinds

import (
	"cmp"

	"example.com/fission-bundle/types"
)

// AnnotationCreated is when the apiserver created a route or a message queue trigger in Kubernetes, to the microsecond.
const AnnotationCreated = "fission.io/created"

// CompareAge puts the older object first, and orders any two alike in every process. Creation times
// have only whole seconds, so each store leaves a finer mark; what kubectl makes has none.
func CompareAge(a, b types.Object) int {
	return cmp.Or(
		a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time),
		cmp.Compare(fineAge(a), fineAge(b)),
		cmp.Compare(a.GetNamespace(), b.GetNamespace()),
		cmp.Compare(a.GetName(), b.GetName()),
	)
}

// fineAge sorts by time. SQLite's UIDs do, being of version 7; Kubernetes' are random.
func fineAge(object types.Object) string {
	const versionDigit = 14
	if uid := object.GetUID(); len(uid) > versionDigit && uid[versionDigit] == '7' {
		return string(uid)
	}
	return object.GetAnnotations()[AnnotationCreated]
}
