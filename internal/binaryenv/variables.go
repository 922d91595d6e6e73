package binaryenv

import (
	"net/http"
	"strconv"
	"strings"
)

const (
	standardPath       = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
	pathVariableHeader = "X-FISSION-PARAMS-"
)

// variables returns a program's whole environment for one request. Of two
// values for a name the later counts, so no header can displace one of base.
func variables(base []string, r *http.Request) []string {
	env := []string{"PATH=" + standardPath, "HTTP_HOST=" + r.Host}
	for name, values := range r.Header {
		name = strings.ToUpper(name)
		// HTTP_PROXY would redirect the program's own requests, and X_User could pose as X-User.
		if name == "PROXY" || strings.Contains(name, "_") && !strings.HasPrefix(name, pathVariableHeader) {
			continue
		}
		// Fission keeps the dashes, but most shells cannot read such a name.
		env = append(env, "HTTP_"+name+"="+values[0], "HTTP_"+strings.ReplaceAll(name, "-", "_")+"="+values[0])
	}
	env = append(env, base...)
	return append(env,
		"REQUEST_METHOD="+r.Method,
		"REQUEST_URI="+r.RequestURI,
		"QUERY_STRING="+r.URL.RawQuery,
		"CONTENT_TYPE="+r.Header.Get("Content-Type"),
		"CONTENT_LENGTH="+strconv.FormatInt(r.ContentLength, 10),
	)
}
