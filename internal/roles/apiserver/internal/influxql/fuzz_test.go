package influxql

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
)

// FuzzQueries holds a query that is taken to being one of the shapes and no more, by another way of
// telling, and its values to those of its parameters.
func FuzzQueries(f *testing.F) {
	for _, q := range []string{oldest, begin + `AND "pod" = $pod AND "time" > $time LIMIT 20`, begin + `group by "pod"`, oldest + `; drop database x`} {
		f.Add(q, values)
	}
	squeezed := func(text string) string { return strings.Join(strings.Fields(text), "") }
	f.Fuzz(func(t *testing.T, q, params string) {
		query, err := Parse(form(q, params))
		if err != nil {
			return
		}
		var want map[string]any
		decoder := json.NewDecoder(strings.NewReader(params))
		decoder.UseNumber()
		if err := decoder.Decode(&want); err != nil || want["funcuid"] != string(query.Filter.FunctionUID) {
			t.Fatalf("got %+v; the parameters are %v, %v", query, want, err)
		}
		shape, empty := begin, query.Filter.FunctionUID == ""
		if strings.Contains(q, "$pod") {
			shape, empty = shape+`and "pod" = $pod`, empty || query.Filter.Instance == ""
			if want["pod"] != query.Filter.Instance {
				t.Errorf("got %+v for pod %q", query, want["pod"])
			}
		}
		digits := squeezed(q)[len(strings.TrimRight(squeezed(q), "0123456789")):]
		limit, _ := strconv.Atoi(digits)
		switch {
		case query.ByPod:
			shape += `group by "pod"`
		case digits != "":
			shape += `and "time" > $time limit ` + digits
		default:
			shape += `and "time" > $time order by time asc`
		}
		if !strings.EqualFold(squeezed(q), squeezed(shape)) || query.Limit != limit || query.Void != empty {
			t.Errorf("it was taken for %s, as %+v", shape, query)
		}
		if !query.ByPod {
			if after, err := want["time"].(json.Number).Int64(); err != nil || max(after, 0) != query.Filter.After.UnixNano() {
				t.Errorf("got %v for time %v", query.Filter.After, want["time"])
			}
		}
	})
}
