// Package openapi describes an HTTP API, from a table of operations and the Go types of their
// bodies: as an OpenAPI document, as a page of the manual, and as facts for the baseline.
package openapi

import (
	"reflect"
	"regexp"
	"strings"
)

// Operation is one route.
type Operation struct {
	// Route is a method and a path, such as "GET /v2/functions/{name}". The method * stands for all.
	Route string
	// ID is what generated clients call it.
	ID      string
	Summary string
	// Public is set if it needs no credential.
	Public bool
	// Parameters are those of the query and the headers. The path's come from Route.
	Parameters []Parameter
	Body       Body
	// Replies has the statuses of success, with 0 for any.
	Replies map[int]Body
}

// Group is the operations of one subject.
type Group struct {
	Name       string
	Operations []Operation
}

// Parameter is a value in a request's query, path or headers.
type Parameter struct {
	In          string  `json:"in"`
	Name        string  `json:"name"`
	Description string  `json:"description,omitempty"`
	Required    bool    `json:"required,omitempty"`
	Schema      *schema `json:"schema"`
}

// Query is an optional parameter of the query.
func Query(name, jsonType, description string) Parameter {
	return Parameter{In: "query", Name: name, Description: description, Schema: &schema{Type: jsonType}}
}

// Header is an optional header.
func Header(name, description string) Parameter {
	return Parameter{In: "header", Name: name, Description: description, Schema: &schema{Type: "string"}}
}

// Needed is the parameter as one that must be given.
func (p Parameter) Needed() Parameter {
	p.Required = true
	return p
}

// Body is the forms that a request or a reply can take. With none, it is empty.
type Body []form

type form struct {
	media string
	of    reflect.Type
}

// File stands for bytes that are sent as they are.
type File struct{}

// As is a body of a media type, with the shape of T.
func As[T any](media string) Body { return Body{{media, reflect.TypeFor[T]()}} }

// JSON is a T as encoding/json writes it.
func JSON[T any]() Body { return As[T]("application/json") }

// Or adds the forms of another body.
func (b Body) Or(other Body) Body { return append(b[:len(b):len(b)], other...) }

// Methods are all that OpenAPI can describe.
func Methods() []string {
	return []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "TRACE"}
}

// Placeholder matches a parameter in a path.
func Placeholder() *regexp.Regexp { return regexp.MustCompile(`\{(\w+)\}`) }

func (o Operation) methodsAndPath() ([]string, string) {
	method, path, _ := strings.Cut(o.Route, " ")
	if method == "*" {
		return Methods(), path
	}
	return []string{method}, path
}
