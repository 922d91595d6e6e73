package wire

import (
	"net/http"
	"strings"
)

// Reserved reports whether only the platform may send a function this header, however it is spelled.
func Reserved(name string) bool {
	name = AsRuntimesSeeIt(name)
	return strings.HasPrefix(name, "X-Fission-") || name == "X-Kubernetes-Event-Type" || name == "X-Kubernetes-Object-Type"
}

// AsRuntimesSeeIt folds the punctuation in a canonical header name into dashes. WSGI and CGI cannot tell
// an underscore from one, nor PHP a dot. Names that do not begin with X are none of the platform's, and stay as they are.
func AsRuntimesSeeIt(name string) string {
	const punctuation = "_.!#$%&'*+^`|~"
	if !strings.HasPrefix(name, "X") || !strings.ContainsAny(name, punctuation) {
		return name
	}
	return http.CanonicalHeaderKey(strings.Map(func(r rune) rune {
		if strings.ContainsRune(punctuation, r) {
			return '-'
		}
		return r
	}, name))
}
