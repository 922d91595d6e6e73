package types

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
)

func scheduleOf(t *testing.T, text string, since time.Time) func(time.Time) time.Time {
	t.Helper()
	next, err := (&TimeTriggerSpec{Cron: text}).Schedule(since)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return next
}

func TestScheduleTimes(t *testing.T) {
	const york = "CRON_TZ=America/New_York "
	for _, c := range []struct{ cron, after, want string }{
		{"30 2 * * *", "2027-01-01T12:00:00+09:00", "2027-01-02T02:30:00Z 2027-01-03T02:30:00Z"},
		{"*/20 * * * * ?", "2027-01-01T00:00:19.9Z", "2027-01-01T00:00:20Z 2027-01-01T00:00:40Z"},
		{" TZ=Asia/Kathmandu\t@hourly\n", "2027-01-01T00:00:00Z", "2027-01-01T06:00:00+05:45"},
		{"0 0 13 * FRI", "2027-01-02T00:00:00Z", "2027-01-08T00:00:00Z 2027-01-13T00:00:00Z"},
		{"*/9223372036854775807 0 1 jan *", "2027-01-02T00:00:00Z", "2028-01-01T00:00:00Z"},
		{"0 0 29 2 *", "2096-03-01T00:00:00Z", "2104-02-29T00:00:00Z"},
		{"0 0 30 2 *", "2027-01-01T00:00:00Z", "never"},
		{york + "0 12 * * *", "2040-12-30T13:00:00-05:00", "2040-12-31T12:00:00-05:00 2041-01-01T12:00:00-05:00"},

		// These count from 00:00:07 on the first of 2027.
		{"@every 90s", "2027-01-01T00:02:00Z", "2027-01-01T00:03:07Z 2027-01-01T00:04:37Z"},
		{"@every  1h", "2026-12-31T22:30:00Z", "2026-12-31T23:00:07Z"},
		{"@every 2562047h", "9900-01-01T00:00:00Z", "9918-06-24T21:00:07Z never"},
		{york + "@every 24h", "2027-03-13T00:00:00-05:00", "2027-03-13T19:00:07-05:00 2027-03-14T20:00:07-04:00"},

		// Spring: 02:00 becomes 03:00.
		{york + "30 2 * * *", "2027-03-13T12:00:00-05:00", "2027-03-14T03:00:00-04:00 2027-03-15T02:30:00-04:00"},
		{york + "0 2,3 * * *", "2027-03-13T12:00:00-05:00", "2027-03-14T03:00:00-04:00 2027-03-15T02:00:00-04:00"},
		{york + "30 * * * *", "2027-03-14T01:00:00-05:00", "2027-03-14T01:30:00-05:00 2027-03-14T03:30:00-04:00"},
		{"TZ=America/Santiago @daily", "2027-09-04T12:00:00-04:00", "2027-09-05T01:00:00-03:00 2027-09-06T00:00:00-03:00"},
		{"TZ=Pacific/Apia 0 9 * * *", "2011-12-29T12:00:00-10:00", "2011-12-31T00:00:00+14:00 2011-12-31T09:00:00+14:00"},

		// Autumn: 02:00 becomes 01:00.
		{york + "30 1 * * *", "2027-11-06T12:00:00-04:00", "2027-11-07T01:30:00-04:00 2027-11-08T01:30:00-05:00"},
		{york + "30 1 * * *", "2027-11-07T01:10:00-05:00", "2027-11-08T01:30:00-05:00"},
		{york + "@hourly", "2027-11-07T00:30:00-04:00", "2027-11-07T01:00:00-04:00 2027-11-07T01:00:00-05:00 2027-11-07T02:00:00-05:00"},
		{york + "*/30 0-6 * * *", "2027-11-07T01:10:00-04:00", "2027-11-07T01:30:00-04:00 2027-11-07T01:00:00-05:00 2027-11-07T01:30:00-05:00"},
	} {
		next := scheduleOf(t, c.cron, time.Date(2027, 1, 1, 0, 0, 7, 0, time.UTC))
		at, err := time.Parse(time.RFC3339, c.after)
		var got []string
		for range strings.Fields(c.want) {
			if at = next(at); at.IsZero() {
				got = append(got, "never")
			} else {
				got = append(got, at.Format(time.RFC3339))
			}
		}
		if err != nil || !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%q after %s: got %s and error %v, want %s", c.cron, c.after, got, err, c.want)
		}
	}
}

func TestANightlyScheduleFiresOnceEachDay(t *testing.T) {
	for _, zone := range []string{"America/New_York", "Europe/Dublin", "Australia/Lord_Howe", "America/Havana", "Africa/Casablanca", "Antarctica/Troll"} {
		for _, reading := range []string{"0 0", "30 0", "0 1", "45 1", "0 2", "15 2", "0 3"} {
			next := scheduleOf(t, "TZ="+zone+" "+reading+" * * *", time.Time{})
			at := next(time.Date(2036, 1, 1, 0, 0, 0, 0, time.UTC))
			for day := time.Date(2036, 1, at.Day(), 0, 0, 0, 0, time.UTC); day.Year() < 2042; day, at = day.AddDate(0, 0, 1), next(at) {
				if at.Format(time.DateOnly) != day.Format(time.DateOnly) {
					t.Fatalf("%q in %s fires at %s, in place of on %s", reading, zone, at, day.Format(time.DateOnly))
				}
			}
		}
	}
}

func TestScheduleRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"":                               "must have a schedule",
		"TZ=UTC":                         "must have a schedule",
		"CRON_TZ=UTC\t":                  "must have a schedule",
		"TZ=UTC TZ=UTC":                  "must have 5 fields",
		"TZ= @daily":                     "not a time zone",
		"TZ=Local @daily":                "not a time zone",
		"TZ=localtime @daily":            "not a time zone",
		"TZ=Europe @daily":               "not a time zone",
		"TZ=../UTC @daily":               "not a time zone",
		"* * * *":                        "must have 5 fields",
		", * * * * *":                    "must have a value",
		"*/0 * * * *":                    "positive",
		"0-99999999999 * * * *":          "above maximum",
		"0 9 * * 1\u20135":               "ASCII",
		"\x1b[2J * * * *":                "ASCII",
		"@reboot":                        "unrecognized",
		"@every":                         "whole seconds",
		"@every 999ms":                   "whole seconds",
		"@every 1.5s":                    "whole seconds",
		"@every -1h":                     "whole seconds",
		"@every 9999999h":                "whole seconds",
		strings.Repeat("1,", 600) + " *": "at most 1000",
	} {
		if _, err := (&TimeTriggerSpec{Cron: text}).Schedule(time.Time{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got error %v, want %q", text, err, want)
		}
	}
}

// FuzzSchedule holds any text to what timers rely on: a next time is later, and is the same from
// every moment before it.
func FuzzSchedule(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 1))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 500 {
		text := pick("", "", "TZ=Australia/Lord_Howe ", "CRON_TZ=America/Havana\t", "TZ=Europe/Dublin ", "TZ=", "@every ")
		for range []int{1, 5, 5, 6}[random.IntN(4)] {
			text += pick("*", "*", "*", "?", "1", "2", "1-3", "*/7", "2,4", pick("0", "31", ",", "*-", "/", "7s", "@daily", "TZ=", "\u00a0")) + pick(" ", "\t")
		}
		f.Add(text, random.Uint32())
	}
	f.Fuzz(func(t *testing.T, text string, seconds uint32) {
		next, err := (&TimeTriggerSpec{Cron: text}).Schedule(time.Unix(1e9, 0))
		if err != nil {
			return
		}
		after := time.Unix(int64(seconds), 0)
		at := next(after)
		if at.IsZero() {
			return
		}
		if !at.After(after) || !next(at.Add(-time.Second)).Equal(at) || !next(after.Add(at.Sub(after)/2)).Equal(at) {
			t.Errorf("%q after %s gives %s, but not from all moments between", text, after.UTC(), at)
		}
	})
}

func TestValidateTheCallOfATimeTrigger(t *testing.T) {
	checkRules(t, &TimeTrigger{}, `"cron":"@daily", "functionref":{"name":"a"}`, []rule{
		{`"subpath":"a%20b?c=d", "overlap":"wait", "deadlineSeconds":1`, ""},
		{`"subpath":"/100%"`, "subpath"},
		{`"subpath":"/?a=b c"`, "subpath"},
		{`"subpath":"/a\r\nb"`, "subpath"},
		{`"overlap":"replace"`, "overlap"},
		{`"deadlineSeconds":-1`, "deadlineSeconds"},
	})
}
