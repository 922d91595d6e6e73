package influxql

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"example.com/fission-bundle/internal/testkit"
	"example.com/fission-bundle/internal/wire"
)

const (
	begin  = `select * from "log" where "funcuid" = $funcuid `
	oldest = begin + `AND "time" > $time ORDER BY time ASC`
	values = `{"funcuid": "u'; --\n", "pod": "p\"", "time": 1700000000123456789}`
)

func form(q, params string) url.Values {
	return url.Values{"db": {database}, "q": {q}, "params": {params}}
}

func TestFissionsQueriesAreUnderstood(t *testing.T) {
	after := time.Unix(1700000000, 123456789) // A float would round it.
	all := wire.LogFilter{FunctionUID: "u'; --\n", After: after}
	onePod := wire.LogFilter{FunctionUID: all.FunctionUID, After: after, Instance: `p"`}
	for q, want := range map[string]Query{
		oldest: {Filter: all},
		begin + `AND "pod" = $pod AND "time" > $time ORDER BY time ASC`:                    {Filter: onePod},
		begin + `AND "pod" = $pod AND "time" > $time LIMIT 20`:                             {Filter: onePod, Limit: 20},
		" SELECT * FROM \"log\"\n\tWHERE \"funcuid\"=$funcuid and \"time\">$time limit 7 ": {Filter: all, Limit: 7},
		begin + `group by "pod"`: {Filter: wire.LogFilter{FunctionUID: all.FunctionUID}, ByPod: true},
	} {
		got, err := Parse(form(q, values))
		testkit.Must(t, err)
		testkit.Same(t, q, got, want)
	}
}

func TestAnEmptyValueSelectsNothing(t *testing.T) {
	for _, params := range []string{`{"funcuid": "", "pod": "p", "time": 0}`, `{"funcuid": "u", "pod": "", "time": 0}`} {
		got, err := Parse(form(begin+`AND "pod" = $pod AND "time" > $time LIMIT 1`, params))
		testkit.Must(t, err)
		testkit.Same(t, "void for "+params, got.Void, true)
	}
}

func TestAllElseIsRefused(t *testing.T) {
	refused := func(form url.Values, want string) {
		t.Helper()
		if _, err := Parse(form); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want an error with %q", form, err, want)
		}
	}
	for _, q := range []string{
		"", "show databases", `select * from "log"`, begin, oldest + "; drop database x", oldest + "\ndrop database x", oldest + " -- x",
		"drop database x;\n" + oldest, oldest + " LIMIT 1", begin + `AND "time" > $time LIMIT -1`, begin + `AND "time" > $time LIMIT 99999999999`,
		strings.Replace(oldest, "$funcuid", "'u'", 1), strings.Replace(oldest, "AND", "OR", 1), strings.Replace(oldest, `"log"`, `"LOG"`, 1),
		strings.Replace(oldest, "ASC", "DESC", 1), strings.Replace(oldest, "from", `into "x" from`, 1),
	} {
		refused(form(q, values), "does not take this query")
	}
	for params, want := range map[string]string{
		"": "JSON object", "[]": "JSON object", "null": `"funcuid"`, `{"funcuid": null, "time": 0}`: `"funcuid"`,
		`{"funcuid": {"identifier": "x"}, "time": 0}`: `"funcuid"`, `{"funcuid": "u"}`: `"time"`, `{"funcuid": "u", "time": "0 OR 1"}`: `"time"`,
	} {
		refused(form(oldest, params), want)
	}
	for name, value := range map[string][]string{"db": {"_internal"}, "q": {oldest, "show users"}, "epoch": {"ms"}} {
		changed := form(oldest, values)
		changed[name] = value
		refused(changed, name)
	}
}
