package crd

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"example.com/fission-bundle/internal/store"
)

// position is how far a list has come in each namespace that it asked. They are asked one by one,
// so no single version is right for all.
type position map[string]string

// String is Kubernetes' own version if one namespace was asked, and otherwise as in "a:12,b:15".
func (p position) String() string {
	var parts []string
	for _, scope := range slices.Sorted(maps.Keys(p)) {
		if len(p) == 1 {
			return p[scope]
		}
		parts = append(parts, scope+":"+p[scope])
	}
	return strings.Join(parts, ",")
}

// parsePosition says where a watch of some namespaces resumes. An object's version tells nothing of
// how far the other namespaces' events had come, so for several it has expired.
func parsePosition(version string, scopes []string) (position, error) {
	p := position{}
	for part := range strings.SplitSeq(version, ",") {
		scope, number, scoped := strings.Cut(part, ":")
		if !scoped {
			scope, number = scopes[0], part
		}
		if !wellFormed(number) {
			return nil, store.BadRequestf("resourceVersion: %q did not come from this store", version)
		}
		p[scope] = number
	}
	if slices.ContainsFunc(scopes, func(scope string) bool { return p[scope] == "" }) {
		return nil, store.Errorf(http.StatusGone, metav1.StatusReasonExpired,
			"resourceVersion %s does not cover every namespace served; list again, and watch from there", version)
	}
	return p, nil
}

// wellFormed reports whether Kubernetes could have given out a version.
func wellFormed(version string) bool {
	number, err := strconv.ParseUint(version, 10, 63)
	return err == nil && number > 0
}
