package types

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/robfig/cron/v3"
)

const (
	longestSchedule = 1000
	// lastYear is the last that RFC 3339 can write.
	lastYear = 9999
)

// Schedule parses Cron. The function that it returns gives the first time after its argument at which
// the trigger fires, in the schedule's zone, or the zero time if there is none. An @every schedule
// counts from since.
func (s *TimeTriggerSpec) Schedule(since time.Time) (next func(after time.Time) time.Time, err error) {
	if len(s.Cron) > longestSchedule {
		return nil, fmt.Errorf("must be at most %d characters", longestSchedule)
	}
	words := strings.Fields(s.Cron)
	if strings.ContainsFunc(strings.Join(words, ""), func(r rune) bool { return r < '!' || r > '~' }) {
		return nil, errors.New("must be in printable ASCII; look for a dash or a star that a word processor has changed")
	}
	zone, words, err := cutZone(words)
	switch {
	case err != nil:
	case len(words) == 0:
		err = errors.New("must have a schedule, such as '30 2 * * *', @hourly or '@every 10m'")
	case words[0] == "@every":
		next, err = parseInterval(strings.Join(words[1:], " "), since)
	default:
		next, err = parseCalendar(words, zone)
	}
	if err != nil {
		return nil, err
	}
	unbounded := next
	return func(after time.Time) time.Time {
		if at := unbounded(after); !at.IsZero() && at.Year() <= lastYear {
			return at.In(zone)
		}
		return time.Time{}
	}, nil
}

// cutZone does the library's job, since that panics on a zone that no space follows, and falls back
// on the zone of the machine, which the CLI and the timers need not share.
func cutZone(words []string) (zone *time.Location, rest []string, err error) {
	if len(words) == 0 {
		return time.UTC, nil, nil
	}
	key, name, _ := strings.Cut(words[0], "=")
	if key != "TZ" && key != "CRON_TZ" {
		return time.UTC, words, nil
	}
	// The files in lower case, such as localtime, differ between machines too.
	if zone, err = time.LoadLocation(name); err != nil || name == "" || name == "Local" || !unicode.IsUpper(rune(name[0])) {
		return nil, nil, fmt.Errorf("%q is not a time zone; give a name such as Europe/Paris or UTC", name)
	}
	return zone, words[1:], nil
}

func parseInterval(text string, since time.Time) (next func(time.Time) time.Time, err error) {
	interval, err := time.ParseDuration(text)
	if err != nil || interval < time.Second || interval%time.Second != 0 {
		return nil, errors.New("@every takes a duration in whole seconds, from 1s up, such as 90s, 1h30m or 48h")
	}
	period := int64(interval / time.Second) // The difference of two times may not fit a Duration.
	return func(after time.Time) time.Time {
		elapsed := ((after.Unix()-since.Unix())%period + period) % period
		return time.Unix(after.Unix()-elapsed+period, 0)
	}, nil
}

func parseCalendar(words []string, zone *time.Location) (next func(time.Time) time.Time, err error) {
	if !strings.HasPrefix(words[0], "@") && len(words) != 5 && len(words) != 6 {
		return nil, fmt.Errorf("must have 5 fields (minute, hour, day, month, weekday), or 6 with seconds first, not %d", len(words))
	}
	parser := cron.NewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)
	parsed, err := parser.Parse("TZ=UTC " + strings.Join(words, " "))
	if err != nil {
		return nil, err
	}
	// The library takes a lone comma for a field, and would then try every second of five years.
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok || slices.Contains([]uint64{spec.Second, spec.Minute, spec.Hour, spec.Dom, spec.Month, spec.Dow}, 0) {
		return nil, errors.New("each field must have a value, or *")
	}
	const allHours, allMinutes = 1<<24 - 1, 1<<60 - 1
	hourly := spec.Hour&allHours == allHours
	return calendar{spec, zone, hourly, hourly || bits.OnesCount64(spec.Minute&allMinutes) > 1}.next, nil
}

// calendar finds the moments at which a zone's clocks match a schedule. The library would leave out a
// reading that daylight saving skips and double one that it repeats, so it is given readings alone,
// as if they were in UTC.
//
// +kubebuilder:object:generate=false
type calendar struct {
	readings *cron.SpecSchedule
	zone     *time.Location
	// hourly schedules do not make up for skipped readings. frequent ones fire at repeated readings again.
	hourly, frequent bool
}

// next goes through the spans in which the zone's offset stays the same.
func (c calendar) next(after time.Time) time.Time {
	for from := time.Unix(after.Unix()+1, 0).In(c.zone); ; {
		start, end := from.ZoneBounds()
		offset, reading := offsetAt(from), from.Unix()+offsetAt(from)
		if !start.IsZero() {
			switch before := offsetAt(start.Add(-time.Second)); {
			case before > offset && !c.frequent:
				reading = max(reading, start.Unix()+before)
			case before < offset && !c.hourly && from.Equal(start):
				reading = start.Unix() + before
			}
		}
		match := c.firstFrom(reading)
		if match.IsZero() {
			return match
		}
		if !end.IsZero() && !end.After(from) { // ZoneBounds ends a leap year a day early.
			end = end.Add(24 * time.Hour)
		}
		// A reading that was skipped comes out before the span, and so fires as it begins.
		if at := time.Unix(max(match.Unix()-offset, from.Unix()), 0); end.IsZero() || at.Before(end) {
			return at
		}
		from = end
	}
}

func (c calendar) firstFrom(reading int64) time.Time {
	after := time.Unix(reading-1, 0).UTC()
	if match := c.readings.Next(after); !match.IsZero() {
		return match
	}
	return c.readings.Next(after.AddDate(5, 0, 0)) // It looks five years ahead, and February 29 can take eight.
}

func offsetAt(t time.Time) int64 {
	_, seconds := t.Zone()
	return int64(seconds)
}
