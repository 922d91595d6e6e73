package openapi

import (
	"fmt"

	"example.com/fission-bundle/internal/surface"
)

// Facts are what clients rely on: routes, their parameters and replies, and the fields of this module's types.
func (a *API) Facts() (facts []string) {
	for _, group := range a.groups {
		for _, operation := range group.Operations {
			facts = append(facts, a.factsOf(operation)...)
		}
	}
	for name, object := range a.schemas.named {
		for field, property := range object.Properties {
			if object.ours {
				facts = append(facts, fmt.Sprintf("schema %s.%s is %s", name, field, property.spell(plain)))
			}
		}
	}
	return facts
}

func plain(name string) string { return name }

func (a *API) factsOf(operation Operation) []string {
	route := Placeholder().ReplaceAllString(operation.Route, "{}")
	facts := []string{route, route + " is called " + operation.ID}
	if !operation.Public {
		facts = append(facts, surface.Demand(route, "a credential"))
	}
	for _, parameter := range operation.Parameters {
		what := parameter.In + " " + parameter.Name
		if facts = append(facts, fmt.Sprintf("%s takes %s %s", route, what, parameter.Schema.Type)); parameter.Required {
			facts = append(facts, surface.Demand(route, what))
		}
	}
	for _, form := range operation.Body {
		facts = append(facts, fmt.Sprintf("%s takes %s %s", route, form.media, a.schemas.of(form.of).spell(plain)))
	}
	for status, body := range operation.Replies {
		answers := route + " answers " + statusName(status)
		facts = append(facts, answers)
		for _, form := range body {
			facts = append(facts, fmt.Sprintf("%s %s %s", answers, form.media, a.schemas.of(form.of).spell(plain)))
		}
	}
	return facts
}
