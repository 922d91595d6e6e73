package openapi

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"example.com/fission-bundle/internal/surface"
)

// Page is the API in Markdown, from the second level of headings down.
func (a *API) Page() string {
	var page strings.Builder
	var contents []string
	for _, group := range a.groups {
		contents = append(contents, surface.Link(group.Name))
	}
	fmt.Fprintf(&page, "\n%s, and the %s.\n", strings.Join(contents, ", "), surface.Link("Schemas"))
	for _, group := range a.groups {
		fmt.Fprintf(&page, "\n## %s\n%s%s", group.Name, a.operationTable(group), parameterTable(group))
	}
	page.WriteString("\n## Schemas\n\nThose whose names have a version, such as `meta.v1.ObjectMeta`, are Kubernetes' own. The OpenAPI document has them too.\n")
	for _, name := range slices.Sorted(maps.Keys(a.schemas.named)) {
		if object := a.schemas.named[name]; object.ours {
			var rows [][]string
			for _, field := range object.order {
				property := object.Properties[field]
				rows = append(rows, []string{surface.Code(field), property.spell(a.link), surface.Prose(property.Description)})
			}
			fmt.Fprintf(&page, "\n### %s\n\n%s\n%s", name, surface.Prose(object.Description), surface.Table([]string{"Field", "Type", "Notes"}, rows))
		}
	}
	return page.String()
}

func (a *API) link(name string) string {
	if a.schemas.named[name].ours {
		return surface.Link(name)
	}
	return surface.Code(name)
}

func (a *API) operationTable(group Group) string {
	var rows [][]string
	for _, operation := range group.Operations {
		summary := surface.Prose(operation.Summary)
		if operation.Public {
			summary += ". Needs no credential"
		}
		var takes, replies []string
		for _, parameter := range operation.Parameters {
			name := surface.Code(parameter.Name)
			if parameter.Required {
				name += " (required)"
			}
			takes = append(takes, name)
		}
		for _, status := range slices.Sorted(maps.Keys(operation.Replies)) {
			replies = append(replies, strings.TrimSpace(statusName(status)+" "+a.spell(operation.Replies[status])))
		}
		rows = append(rows, []string{surface.Code(operation.Route), summary, strings.Join(takes, ", "), a.spell(operation.Body), strings.Join(replies, "; ")})
	}
	return surface.Table([]string{"Request", "Does", "Parameters", "Body", "Reply"}, rows)
}

func statusName(status int) string {
	if status == 0 {
		return "any"
	}
	return strconv.Itoa(status)
}

func (a *API) spell(body Body) string {
	var forms []string
	for _, form := range body {
		text := a.schemas.of(form.of).spell(a.link)
		if form.media != "application/json" && form.media != "*/*" {
			text += " as " + surface.Code(form.media)
		}
		forms = append(forms, text)
	}
	return strings.Join(forms, ", or ")
}

func parameterTable(group Group) string {
	var rows [][]string
	for _, operation := range group.Operations {
		for _, parameter := range operation.Parameters {
			row := []string{surface.Code(parameter.Name), parameter.In, surface.Prose(parameter.Description)}
			if !slices.ContainsFunc(rows, func(other []string) bool { return slices.Equal(row, other) }) {
				rows = append(rows, row)
			}
		}
	}
	return surface.Table([]string{"Parameter", "In", "Meaning"}, rows)
}
