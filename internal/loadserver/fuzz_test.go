package loadserver

import (
	"strings"
	"testing"
)

// FuzzLoadRequests holds a request that is taken to having code, and variables that a process can be given.
func FuzzLoadRequests(f *testing.F) {
	f.Add(`{"filepath": "/a", "functionName": "b", "envVersion": 2, "variables": {"A": "=b", "C": ""}}`)
	f.Add(`{"filepath": "/a", "envVersion": 1, "variables": {"A=": "\u0000"}}`)
	f.Fuzz(func(t *testing.T, body string) {
		request, err := readRequest(strings.NewReader(body))
		if (err == nil) != (request.CodePath != "") {
			t.Fatalf("read %+v, %v", request, err)
		}
		seen := map[string]bool{"": true}
		for _, variable := range request.Variables {
			name, _, whole := strings.Cut(variable, "=")
			if !whole || seen[name] || strings.Contains(variable, "\x00") {
				t.Errorf("it would set %q", variable)
			}
			seen[name] = true
		}
	})
}
