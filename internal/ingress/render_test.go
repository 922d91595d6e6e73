package ingress

import (
	"fmt"
	"testing"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/types"
)

func TestPaths(t *testing.T) {
	for _, c := range []struct{ url, prefix, given, want string }{
		{"/", "", "", "Exact /"},
		{"/a/b.txt", "", "", "Exact /a/b.txt"},
		{"/.well-known/a/", "", "/.well-known/a/", "Exact /.well-known/a/"},
		{"/ignored", "/a/", "", "Prefix /a/"},
		{"", "/", "", "Prefix /"},
		{"/users/{id}/files", "", "", "Prefix /users"},
		{"/users/u{id:[0-9/]+}", "", "/users/u{id:[0-9/]+}", "Prefix /users"},
		{"/{all:.*}", "", "", "Prefix /"},
		{"/a//b", "", "", "Prefix /a"},
		{"/a/./b", "", "", "Prefix /a"},
		{"/a/b%2Fc", "", "", "Prefix /a"},
		{"", "/a/café", "", "Prefix /a"},
		{"/a", "", "/v1/{name}", "Prefix /v1"},
		{"/a", "", "/v[0-9]{2}/(.*)", "ImplementationSpecific /v[0-9]{2}/(.*)"},
	} {
		path, pathType := pathOf(&types.HTTPTriggerSpec{RelativeURL: c.url, Prefix: c.prefix}, c.given)
		testkit.Same(t, fmt.Sprint(c), fmt.Sprint(pathType, " ", path), c.want)
	}
}

func TestHosts(t *testing.T) {
	for _, c := range []struct {
		own         string
		given, want []string
	}{
		{"", nil, []string{""}},
		{"Shop.example:8080", nil, []string{"shop.example"}},
		{"10.0.0.1", nil, []string{""}},
		{"[::1]:80", nil, []string{""}},
		{"shop.example", []string{"*"}, []string{""}},
		{"", []string{"b.example", "*.example", "B.example"}, []string{"*.example", "b.example"}},
	} {
		testkit.Same(t, fmt.Sprint(c), hostsOf(&types.HTTPTriggerSpec{Host: c.own}, c.given), c.want)
	}
}
