package wire

import (
	"fmt"
	"net/url"
	"strconv"
	"time"
)

// MaxLogWait is the most that a LogQuery waits. Proxies cut off a request that is silent for a minute.
const MaxLogWait = 50 * time.Second

// LogRequest is a LogQuery as a client of the apiserver puts it.
type LogRequest struct {
	LogQuery
	// Within, unless it is 0, sets After by the apiserver's clock.
	Within time.Duration
}

// Query is the request as it goes in a URL. The function is in the path.
func (r LogRequest) Query() url.Values {
	query := url.Values{}
	set := func(name, value string, given bool) {
		if given {
			query.Set(name, value)
		}
	}
	for name, value := range map[string]string{
		"namespace": r.Namespace, "instance": r.Instance, "requestId": r.RequestID, "contains": r.Contains, "cursor": r.Cursor,
	} {
		set(name, value, value != "")
	}
	set("since", r.After.Add(time.Nanosecond).Format(time.RFC3339Nano), !r.After.IsZero())
	set("since", r.Within.String(), r.Within != 0)
	set("last", strconv.Itoa(r.Last), r.Last != 0)
	set("wait", r.Wait.String(), r.Wait != 0)
	return query
}

// ParseLogRequest undoes [LogRequest.Query].
func ParseLogRequest(query url.Values) (r LogRequest, err error) {
	r.Namespace, r.Instance, r.RequestID = query.Get("namespace"), query.Get("instance"), query.Get("requestId")
	r.Contains, r.Cursor = query.Get("contains"), query.Get("cursor")
	if text := query.Get("last"); text != "" {
		if r.Last, err = strconv.Atoi(text); err != nil || r.Last < 0 {
			return r, fmt.Errorf("last is %.80q; it must be a number of lines, or 0 for all", text)
		}
	}
	if text := query.Get("wait"); text != "" {
		if r.Wait, err = time.ParseDuration(text); err != nil || r.Wait < 0 || r.Wait > MaxLogWait {
			return r, fmt.Errorf("wait is %.80q; it must be a duration of at most %v", text, MaxLogWait)
		}
	}
	if text := query.Get("since"); text != "" {
		if err := r.SetSince(text); err != nil {
			return r, fmt.Errorf("since: %w", err)
		}
	}
	return r, nil
}

// SetSince selects the lines from a time on, or those of a duration up to now.
func (r *LogRequest) SetSince(text string) error {
	if within, err := time.ParseDuration(text); err == nil && within > 0 {
		r.Within = within
		return nil
	}
	since, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return fmt.Errorf("%.80q is not a duration above 0, such as 10m or 48h, nor a time such as 2026-01-31T09:00:00Z", text)
	}
	// Stores count nanoseconds in 64 bits, which reach only so far.
	if since.Year() < 1970 || since.Year() > 2200 {
		return fmt.Errorf("%.80q is not between the years 1970 and 2200", text)
	}
	r.After = since.Add(-time.Nanosecond)
	return nil
}
