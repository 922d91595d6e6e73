package influx

import (
	"net/url"
	"strconv"
	"strings"

	"example.com/fission-bundle/internal/logs/logdb"
	"example.com/fission-bundle/internal/wire"
)

// Parts of queries. The tag writer keeps us away from what Fission's own logger has left, and ::tag
// from any fields that it gave these names.
const (
	ours       = `"writer" = 'fission-bundle'`
	sourceTags = `"funcuid"::tag, "namespace"::tag, "funcname"::tag, "pod"::tag, "container"::tag, "stream"::tag`
	isFunction = ours + ` AND "funcuid"::tag = $funcuid AND "namespace"::tag = $namespace AND "funcname"::tag = $funcname`
	isSource   = isFunction + ` AND "pod"::tag = $pod AND "container"::tag = $container AND "stream"::tag = $stream`
)

// tagValue is a name as a tag has it. The line protocol cannot carry a line break in one, or a
// backslash at its end. Kubernetes' names come out unchanged.
func tagValue[S ~string](name S) string { return url.QueryEscape(string(name)) }

// ofFunction has the values for isFunction.
func ofFunction(f logdb.Function) params {
	return params{"funcuid": tagValue(f.UID), "namespace": tagValue(f.Namespace), "funcname": tagValue(f.Name)}
}

// ofSource has the values for isSource.
func ofSource(s logdb.Source) params {
	values := ofFunction(s.Function)
	values["pod"], values["container"], values["stream"] = tagValue(s.Instance), tagValue(s.Container), tagValue(s.Stream)
	return values
}

// selected is the condition for a filter's function and instance.
func selected(f wire.LogFilter) (condition string, values params) {
	condition, values = ours+` AND "funcuid"::tag = $funcuid`, ofFunction(logdb.Function{UID: f.FunctionUID, Namespace: f.Namespace, Name: f.Function})
	if f.FunctionUID == "" {
		condition = ours + ` AND "namespace"::tag = $namespace AND "funcname"::tag = $funcname`
	}
	if f.Instance != "" {
		condition, values["pod"] = condition+` AND "pod"::tag = $pod`, tagValue(f.Instance)
	}
	return condition, values
}

// seriesKey begins a point in the line protocol. The tags are sorted, which spares the server that.
func seriesKey(measurement string, s logdb.Source) []byte {
	key := []byte(measurement)
	for _, tag := range [][2]string{
		{",container=", s.Container}, {",funcname=", s.Name}, {",funcuid=", string(s.UID)}, {",namespace=", s.Namespace},
		{",pod=", s.Instance}, {",stream=", string(s.Stream)}, {",writer=", "fission-bundle"},
	} {
		if tag[1] != "" {
			key = append(append(key, tag[0]...), tagValue(tag[1])...)
		}
	}
	return key
}

func appendNumber(point []byte, field string, number int64) []byte {
	return append(strconv.AppendInt(append(point, field...), number, 10), 'i')
}

func appendText(point []byte, field, text string) []byte {
	point = append(append(point, field...), '"')
	for i := strings.IndexAny(text, `"\`); i >= 0; i = strings.IndexAny(text, `"\`) {
		point, text = append(append(point, text[:i]...), '\\', text[i]), text[i+1:]
	}
	return append(append(point, text...), '"')
}

// appendTime ends a point.
func appendTime(point []byte, time int64) []byte {
	return append(strconv.AppendInt(append(point, ' '), time, 10), '\n')
}
