package openapi

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"example.com/fission-bundle/internal/wire"
)

// API is the operations, with the schemas of all that they send and receive.
type API struct {
	groups  []Group
	schemas schemas
}

type object = map[string]any

// New reads the comments on types from the module at root.
func New(root string, groups []Group) (*API, error) {
	a := &API{groups, schemas{map[string]*schema{}, &comments{root: root, packages: map[string]map[string]string{}}}}
	a.paths() // It meets every type.
	return a, a.schemas.comments.err
}

// Document is the API in OpenAPI 3.0.
func (a *API) Document() (string, error) {
	text, err := json.MarshalIndent(object{
		"openapi":  "3.0.3",
		"info":     object{"title": "fission-bundle's apiserver", "version": "v2"},
		"security": []object{{"token": []string{}}},
		"paths":    a.paths(),
		"components": object{
			"schemas":         a.schemas.named,
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
			"responses": object{"Error": object{
				"description": "An error, as one line of text",
				"headers":     object{wire.HeaderReason: object{"description": "Its Kubernetes reason", "schema": schema{Type: "string"}}},
				"content":     a.content(As[string]("text/plain")),
			}},
		},
	}, "", "\t")
	return string(text) + "\n", err
}

func (a *API) paths() map[string]object {
	paths := map[string]object{}
	for _, group := range a.groups {
		for _, operation := range group.Operations {
			methods, path := operation.methodsAndPath()
			if paths[path] == nil {
				paths[path] = object{}
			}
			for _, method := range methods {
				described := a.describe(operation)
				described["tags"], described["operationId"] = []string{group.Name}, operation.ID
				if len(methods) > 1 {
					described["operationId"] = operation.ID + "By" + method[:1] + strings.ToLower(method[1:])
				}
				if operation.Body != nil && strings.HasPrefix(method, "P") { // Only POST, PUT and PATCH may have one.
					described["requestBody"] = object{"content": a.content(operation.Body)}
				}
				paths[path][strings.ToLower(method)] = described
			}
		}
	}
	return paths
}

func (a *API) describe(operation Operation) object {
	replies := object{"default": object{"$ref": "#/components/responses/Error"}}
	for status, body := range operation.Replies {
		key, reply := strconv.Itoa(status), object{"description": http.StatusText(status)}
		if status == 0 {
			key, reply["description"] = "default", "Any reply"
		}
		if body != nil {
			reply["content"] = a.content(body)
		}
		replies[key] = reply
	}
	described := object{"summary": operation.Summary, "responses": replies}
	var parameters []Parameter
	for _, match := range Placeholder().FindAllStringSubmatch(operation.Route, -1) {
		parameters = append(parameters, Parameter{In: "path", Name: match[1], Required: true, Schema: &schema{Type: "string"}})
	}
	if parameters = append(parameters, operation.Parameters...); parameters != nil {
		described["parameters"] = parameters
	}
	if operation.Public {
		described["security"] = []object{}
	}
	return described
}

func (a *API) content(body Body) object {
	choices := map[string][]*schema{}
	for _, form := range body {
		choices[form.media] = append(choices[form.media], a.schemas.of(form.of))
	}
	content := object{}
	for media, schemas := range choices {
		if len(schemas) > 1 {
			schemas = []*schema{{AnyOf: schemas}}
		}
		content[media] = object{"schema": schemas[0]}
	}
	return content
}
