// Package influxql understands the few queries that Fission's clients send to its log database, and
// writes replies in InfluxDB's form. No text of a query goes any further than this package.
package influxql

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	k8stypes "k8s.io/apimachinery/pkg/types"

	"example.com/fission-bundle/internal/wire"
)

const (
	database = "fissionFunctionLog"

	// In a shape, a space stands for any white space. Keywords are in any case, as in InfluxQL.
	shape = `^ ?(?i:select) ?\* ?(?i:from) "log" (?i:where) "funcuid" ?= ?\$funcuid (?:` +
		`(?P<pod>(?i:and) "pod" ?= ?\$pod )?(?i:and) "time" ?> ?\$time (?:(?i:order by) time (?i:asc)|(?i:limit) (?P<limit>[0-9]{1,9}))` +
		`|(?P<group>(?i:group by) "pod")) ?$`
	shapes = `select * from "log" where "funcuid" = $funcuid, and then either [AND "pod" = $pod] AND "time" > $time ` +
		`with ORDER BY time ASC or LIMIT n, or group by "pod"`
)

// Query is what a request asks for.
type Query struct {
	Filter wire.LogFilter
	// Limit is the most lines, from the oldest on, or 0 for all.
	Limit int
	// ByPod asks for a series for each instance.
	ByPod bool
	// Void is set if a value is empty. That selects nothing, where a Filter would select all.
	Void bool
}

// Parse reads the parameters of a request.
func Parse(form url.Values) (query Query, err error) {
	for name, values := range form {
		if name != "db" && name != "q" && name != "params" {
			return query, fmt.Errorf("the log proxy takes db, q and params, and not %.40q", name)
		} else if len(values) > 1 {
			return query, fmt.Errorf("%s is given %d times; give it once", name, len(values))
		}
	}
	if db := form.Get("db"); db != database {
		return query, fmt.Errorf("db is %.80q; it must be %s", db, database)
	}
	pattern := regexp.MustCompile(strings.ReplaceAll(shape, " ", `(?:\s+)`))
	match := pattern.FindStringSubmatch(form.Get("q"))
	if match == nil {
		return query, fmt.Errorf("the log proxy does not take this query; q must be %s", shapes)
	}
	part := func(name string) string { return match[pattern.SubexpIndex(name)] }
	query.ByPod = part("group") != ""
	query.Limit, _ = strconv.Atoi(part("limit")) // It is digits, or absent.

	var values bound
	if json.Unmarshal([]byte(form.Get("params")), &values) != nil {
		return query, errors.New(`params must be a JSON object of the query's values, such as {"funcuid": "...", "time": 0}`)
	}
	uid, err := values.text("funcuid")
	query.Filter.FunctionUID, query.Void = k8stypes.UID(uid), uid == ""
	if err == nil && part("pod") != "" {
		query.Filter.Instance, err = values.text("pod")
		query.Void = query.Void || query.Filter.Instance == ""
	}
	if err == nil && !query.ByPod {
		query.Filter.After, err = values.time("time")
	}
	return query, err
}

// bound holds the values of a query's parameters.
type bound map[string]json.RawMessage

func (b bound) text(name string) (string, error) {
	var text *string
	if json.Unmarshal(b[name], &text) != nil || text == nil {
		return "", fmt.Errorf("params must have %q, as a string", name)
	}
	return *text, nil
}

func (b bound) time(name string) (time.Time, error) {
	var nanoseconds *int64
	if json.Unmarshal(b[name], &nanoseconds) != nil || nanoseconds == nil {
		return time.Time{}, fmt.Errorf("params must have %q, as a whole number of nanoseconds since 1970", name)
	}
	return time.Unix(0, max(*nanoseconds, 0)), nil
}
