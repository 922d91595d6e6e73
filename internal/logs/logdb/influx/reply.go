package influx

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"

	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/logs/logdb"
	"example.com/fission-bundle/internal/wire"
)

// chunk is a part of the reply to a query.
type chunk struct {
	Error   string
	Results []struct {
		Error  string
		Series []series
	}
}

type series struct {
	Tags    map[string]string
	Columns []string
	Values  [][]any
}

func (c *chunk) yield(next func(*row) bool) (more bool, err error) {
	if c.Error != "" || c.Results == nil {
		return false, explain(http.StatusOK, cmp.Or(c.Error, "a reply has no results"))
	}
	for _, result := range c.Results {
		if result.Error != "" {
			return false, explain(http.StatusOK, result.Error)
		}
		for _, s := range result.Series {
			r := row{series: &s}
			for _, r.values = range s.Values {
				if !next(&r) {
					return false, nil
				}
			}
		}
	}
	return true, nil
}

// row gives the zero value for a column that it lacks.
type row struct {
	*series
	values []any
}

func (r *row) value(column string) any {
	if i := slices.Index(r.Columns, column); i >= 0 && i < len(r.values) {
		return r.values[i]
	}
	return nil
}

func (r *row) text(column string) string {
	text, _ := r.value(column).(string)
	return text
}

func (r *row) number(column string) int64 {
	digits, _ := r.value(column).(json.Number)
	number, _ := digits.Int64() // All of ours are integers.
	return number
}

// tag returns one that was selected or grouped by.
func (r *row) tag(name string) string {
	value, _ := url.QueryUnescape(cmp.Or(r.Tags[name], r.text(name))) // All of ours come from tagValue.
	return value
}

func (r *row) function() logdb.Function {
	return logdb.Function{UID: k8stypes.UID(r.tag("funcuid")), Namespace: r.tag("namespace"), Name: r.tag("funcname")}
}

func (r *row) source() logdb.Source {
	return logdb.Source{Function: r.function(), Instance: r.tag("pod"), Container: r.tag("container"), Stream: wire.LogStream(r.tag("stream"))}
}
